import pytest

from brain_daemon.core.errors import ConfigError
from brain_daemon.settings import loading
from tests.support.sandbox import Sandbox


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ('[olama]\nurl = "x"', "olama: unknown key. Did you mean ollama?"),
        (
            "[ollama]\ntimeout_secs = 3",
            "ollama.timeout_secs: unknown key. Did you mean timeout_seconds?",
        ),
        ('[models]\nmode = "keyword"', "Did you mean retrieval.mode?"),
        ('[ollama]\nurl = "localhost"', "ollama.url = 'localhost': write a URL"),
        (
            '[retrieval]\nmode = "fast"',
            "retrieval.mode = 'fast': it should be 'hybrid' or 'keyword'",
        ),
        (
            "[bots.sniper]\nfields = {}",
            'bots.sniper.log: missing. Add log = "…" under [bots.sniper]',
        ),
        ('[bots.a]\nlog = "/x"\nfeilds = {}', "bots.a.feilds: unknown key. Did you mean fields?"),
        ('[bots.a]\nlog = "trades.jsonl"', "start the path with / or ~/"),
        ('ollama = "on"', "ollama: must be a table"),
        ("[log]\nlevel = info", "level = info"),
    ],
)
def test_a_bad_config_names_the_key_and_the_fix(box, toml, message):
    box.home.config.write_text(toml)
    with pytest.raises(ConfigError) as raised:
        loading.load(box.home.config)
    assert message in str(raised.value)


def test_the_environment_wins_and_its_faults_name_the_variable(box, monkeypatch):
    monkeypatch.setenv("BRAIN_INBOX__MAX_FILE_MB", "7")
    inbox = loading.load(box.home.config).inbox
    assert (inbox.max_file_mb, inbox.path) == (7, box.inbox)
    monkeypatch.setenv("BRAIN_INBOX__MAX_FILE_MB", "big")
    with pytest.raises(ConfigError, match="from BRAIN_INBOX__MAX_FILE_MB"):
        loading.load(box.home.config)
    monkeypatch.setenv("BRAIN_INBOKS__PATH", "/x")
    with pytest.raises(ConfigError, match="Did you mean inbox"):
        loading.load(box.home.config)


def test_a_config_saved_by_notepad_reads_the_same(box):
    clean = loading.load(box.home.config)
    box.home.config.write_bytes(box.home.config.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert loading.load(box.home.config) == clean


def test_an_inbox_that_holds_the_vault_is_refused(box):
    failed = box.json("init", "--inbox", str(box.root), exit_code=1)
    assert "holds vault.path" in failed["error"]["message"]
    assert loading.load(box.home.config).inbox.path == box.inbox


def test_init_overwrites_nothing_and_is_safe_to_repeat(tmp_path):
    box = Sandbox(tmp_path)
    mine = box.write("memory/KILL_LIST.md", "## Mine is mine\n")
    first = box.init()
    assert "memory/IDENTITY.md" in first["added"]
    assert "[bots" not in box.home.config.read_text()
    assert box.home.root.stat().st_mode & 0o077 == 0

    box.configure('# My remark\n[bots.sniper]\nlog = "~/history.jsonl"')
    config = box.home.config.read_bytes()
    again = box.json("init")
    assert (again["added"], again["config_changed"], again["vault"]) == ([], False, first["vault"])
    assert (box.home.config.read_bytes(), mine.read_text()) == (config, "## Mine is mine\n")
    box.close()


def test_init_picks_the_embedder_once_and_offers_installed_models(box, ollama):
    del box.env["BRAIN_MODELS__DISTIL"]
    box.home.config.unlink()
    ollama.models.append("nomic-embed-text:latest")
    setup = box.init()
    assert setup["models"]["embed"] == "nomic-embed-text"
    assert any("--distil-model writer:latest" in notice for notice in setup["notices"])

    ollama.models.pop()
    assert box.json("init")["models"]["embed"] == "nomic-embed-text"
