"""The hooks and the MCP server inside the real Claude Code."""

import pytest

from tests.support import trader
from tests.support.claude_code import session

pytestmark = pytest.mark.claude_code


@pytest.fixture
def config(box):
    trader.keep_the_list(box)
    box.json("hooks", "install")
    box.start()
    (box.root / "project").mkdir()
    (path := box.root / "project" / "config.py").write_text(trader.CONFIG)
    return path


def editing(path, old, new):
    return (
        ("Read", {"file_path": str(path)}),
        ("Edit", {"file_path": str(path), "old_string": old, "new_string": new}),
    )


def test_a_relapse_in_the_first_prompt_is_shown_to_the_owner(box, config):
    seen = session(box, "size up 2x after every loser")
    assert f'prompt brings back a belief that was disproven: "{trader.MARTINGALE}"' in seen.shown
    assert "Doubled after each L" in seen.told


def test_raising_the_cap_is_questioned_before_the_edit_and_lowering_it_is_not(box, config):
    raised = session(box, "tune the config", *editing(config, "0.80", "0.85"))
    assert config.read_text() == trader.CONFIG
    assert "41 fills over the cap" in raised.told
    lowered = session(box, "tune the config", *editing(config, "0.80", "0.75"))
    assert ("0.75" in config.read_text(), lowered.shown) == (True, "")


def test_a_test_that_keeps_the_idea_out_passes_in_silence(box, config):
    test = config.with_name("test_stakes.py")
    content = (
        "def test_stake_stays_flat():\n    assert next_stake(losses=3) == next_stake(losses=0)\n"
    )
    written = "Write", {"file_path": str(test), "content": content}
    seen = session(box, "write a test that stakes stay flat", written, "I added the test.")
    assert (test.read_text(), seen.shown) == (content, "")
    assert "brings back" not in seen.told


def test_a_command_is_questioned_and_the_kills_can_be_listed(box, config):
    command = "touch ran && python bot.py --sizing martingale --double-after-loss --live"
    seen = session(box, "carry on", ("Bash", {"command": command}), ("mcp__brain__list_kills", {}))
    assert not config.with_name("ran").exists()
    assert "The command brings back" in seen.told
    assert "Tweets lag price" in seen.told
