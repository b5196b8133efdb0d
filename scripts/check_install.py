"""Install the built wheel, and the repository by its git URL, and run the main job with each.

Both run outside the checkout, with fresh dependencies rather than the locked ones.
"""

import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import httpx

from tests.support import documents
from tests.support.sandbox import Sandbox, eventually

ROOT = Path(__file__).parents[1]


def run(*command: str | Path) -> None:
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def main_job(brain: Sandbox) -> None:
    assert "memory/KILL_LIST.md" in brain.init()["added"]
    log = brain.root / "history.jsonl"
    brain.configure(f'[bots.sniper]\nlog = "{log}"')
    brain.start()
    (brain.inbox / "paper.pdf").write_bytes(documents.pdf("Capybaras are the largest rodents."))
    (brain.inbox / "memo.docx").write_bytes(documents.docx("Memo", "About dingoes.", "A cell."))
    (brain.inbox / "page.html").write_text("<html><body><p>About ocelots.</p></body></html>")
    eventually(lambda: brain.json("status")["counts"]["captures"] == 3, every=0.5)
    assert "Capybaras" in brain.json("ask", "capybara")["hits"][0]["snippet"]

    belief = "Betting against the crowd on BTC 5-minute markets is profitable"
    brain.json("kill", belief, "--why", "it lost", "--rule", "price < 0.3")
    relapse = "let's fade the majority on five-minute Bitcoin, it makes money"
    assert brain.json("check", relapse, exit_code=1)["matches"][0]["why"] == "it lost"
    log.write_text('{"id": 1, "price": 0.2}\n')
    assert eventually(lambda: brain.json("verdicts")["verdicts"])[0]["verdict"] == "veto"
    with httpx.Client(follow_redirects=True, trust_env=False) as browser:
        today = browser.get(brain.json("open", "--no-browser")["url"]).raise_for_status()
        browser.get(today.url.join("/static/graph.js")).raise_for_status()
    for manager in ("launchd", "systemd"):
        assert brain.json("service", "show", "--manager", manager)["files"]
    assert not any(worker["restarts"] for worker in brain.json("status")["workers"])


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        pip = scratch / "env" / "bin" / "pip"
        run(sys.executable, "-m", "build", "--outdir", scratch / "dist", ROOT)
        run(sys.executable, "-m", "venv", scratch / "env")
        [wheel] = (scratch / "dist").glob("*.whl")
        for name, source in (("wheel", str(wheel)), ("git", f"git+{ROOT.as_uri()}")):
            run(pip, "install", "--quiet", source)
            (scratch / name).mkdir()
            with closing(Sandbox(scratch / name, str(pip.with_name("brainctl")))) as brain:
                main_job(brain)
            run(pip, "uninstall", "--quiet", "--yes", "brain-daemon")
            print(f"The main job runs from the {name} install.")


if __name__ == "__main__":
    main()
