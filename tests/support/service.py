"""Stand-ins for programs that the brain calls, and a real systemd user manager."""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.support.sandbox import Sandbox, eventually


def fake_program(box: Sandbox, name: str, then: str = "") -> Callable[[], list[list[str]]]:
    """Puts it first on the PATH. Returns a way to see the arguments of each call so far."""
    program, calls = box.root / "bin" / name, box.root / f"{name}.calls"
    program.parent.mkdir(exist_ok=True)
    calls.touch()
    program.write_text(
        f"#!{sys.executable} -S\nimport json, sys\nwords = sys.argv[1:]\n"
        f"earlier = list(map(json.loads, open({str(calls)!r})))\n"
        f"print(json.dumps(words), file=open({str(calls)!r}, 'a'), flush=True)\n{then}\n"
    )
    program.chmod(0o755)
    box.env["PATH"] = f"{program.parent}:{box.env['PATH']}"
    return lambda: list(map(json.loads, calls.read_text().splitlines()))


@contextmanager
def user_manager(box: Sandbox) -> Iterator[None]:
    """With a /run and control groups of its own, so the machine's systemd never hears of it."""
    Path(box.env["XDG_RUNTIME_DIR"]).mkdir(mode=0o700)
    trees = [Path("/sys/fs/cgroup", name) for name in ("", "unified", "systemd")]
    groups = [t / f"brain-test-{os.getpid()}" for t in trees if (t / "cgroup.procs").exists()]
    script = "".join(f"mkdir {g}; echo $$ > {g}/cgroup.procs; " for g in groups) + (
        "mount -t tmpfs none /run; mkdir -p /run/systemd/system; "
        "exec /lib/systemd/systemd --user --log-target=console"
    )
    bare = {name: box.env[name] for name in ("XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "PATH", "HOME")}
    manager = subprocess.Popen(["unshare", "--mount", "sh", "-ec", script], env=bare)
    try:
        eventually(Path(box.env["XDG_RUNTIME_DIR"], "systemd", "private").exists)
        yield
    finally:
        manager.terminate()
        manager.wait(60)
        for folder, _, _ in (found for group in groups for found in os.walk(group, topdown=False)):
            with suppress(OSError):
                Path(folder).rmdir()
