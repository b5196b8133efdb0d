"""The hooks around a tool's use, and what a session remembers."""

import json

import pytest

from tests.support import trader
from tests.support.bots import add_bot, append
from tests.support.sandbox import eventually
from tests.support.trader import CAP, MARTINGALE

BELIEF = "Grids always pay in a range"


def decided(output):
    specific = output.get("hookSpecificOutput", {})
    return specific.get("permissionDecision"), specific.get("permissionDecisionReason", "")


@pytest.mark.long
def test_an_action_is_questioned_until_the_owner_overrules_it_for_the_session(box):
    listed = trader.keep_the_list(box)
    (config := box.root / "config.py").write_text(trader.CONFIG)
    box.start()
    box.call("check", text="double the stake after a loss")

    def edit(new, event="PreToolUse", **given):
        arguments = {"file_path": str(config), "old_string": "0.80", "new_string": new}
        return box.hook(event, tool_name="Edit", tool_input=arguments, **given)

    assert edit("0.75") == {}
    for _ in range(2):  # To refuse is not to overrule.
        decision, reason = decided(edit("0.85"))
        assert (decision, CAP in reason, "41 fills" in reason) == ("ask", True, True)
    edit("0.85", "PostToolUse")
    assert edit("0.90") == {}
    assert decided(edit("0.90", session_id="another"))[0] == "ask"
    doubling = (
        "def next_stake(last):\n    if last.lost:\n        return last.stake * 2\n    return BASE\n"
    )
    for tool, arguments in (
        ("Write", {"file_path": "sizing.py", "content": doubling}),
        (
            "MultiEdit",
            {"file_path": "sizing.py", "edits": [{"old_string": "", "new_string": doubling}]},
        ),
        ("Bash", {"command": "python bot.py --sizing martingale --live"}),
        ("ExitPlanMode", {"plan": "1. Fix the logs\n2. Double the stake after each loss"}),
    ):
        assert (
            MARTINGALE in decided(box.hook("PreToolUse", tool_name=tool, tool_input=arguments))[1]
        ), tool
    addition = {"file_path": str(listed), "content": "## Double the stake after each loss"}
    assert box.hook("PreToolUse", tool_name="Write", tool_input=addition) == {}


@pytest.mark.long
def test_what_misses_the_deadline_is_told_at_a_later_hook_of_that_session_alone(box):
    trader.keep_the_list(box)
    box.start()
    paste = "".join(f"Invoice {n} went out to client {7 * n} and was paid.\n" for n in range(4500))
    first = box.hook(
        "UserPromptSubmit", prompt=f"{paste}\nsize up 2x after every loser\n\n{paste[:999]}"
    )
    assert MARTINGALE not in json.dumps(first)  # The judge had yet to load.
    assert box.hook("PostToolUse", tool_name="Bash", session_id="another") == {}
    late = eventually(lambda: box.hook("PostToolUse", tool_name="Bash"))
    assert (
        f'An earlier prompt brings back a belief that was disproven: "{MARTINGALE}"'
        in late["systemMessage"]
    )
    assert box.hook("PostToolUse", tool_name="Bash") == {}


async def test_a_hook_that_lacks_its_judge_says_so_once_a_session(do, agent):
    await do.open(models__judge_folder="/no/such/folder")
    await do("kill", claim=BELIEF, why="lost")
    first, second = [await agent("hook_prompt", text="ladder the bids") for _ in range(2)]
    assert ("wording alone" in first["warning"], second["warning"]) == (True, "")


@pytest.mark.usefixtures("no_models")
class TestByWording:
    async def test_every_kill_in_a_plan_is_named(self, do, agent):
        beliefs = [
            f"{name} always pay in a range" for name in ("Grids", "Fades", "Straddles", "Dips")
        ]
        for belief in beliefs:
            await do("kill", claim=belief, why="lost")
        reply = await agent("hook_before_tool", text=". ".join(beliefs), kind="plan", call="1")
        assert all(belief in reply["reason"] for belief in beliefs)

    @pytest.mark.parametrize(
        ("mode", "sure", "possible"),
        [("ask", "ask", "ask"), ("deny", "deny", "ask"), ("warn", None, None)],
    )
    async def test_the_setting_decides_and_only_a_sure_match_is_denied(
        self, do, agent, mode, sure, possible
    ):
        await do.open(agents__on_relapse=mode)
        for claim, decision, wording in (
            (BELIEF, sure, "brings back"),
            ("Martingale", possible, "possibly"),
        ):
            await do("kill", claim=claim, why="lost")
            reply = await agent("hook_before_tool", text=claim, kind="plan", call="1")
            assert reply["decision"] == decision
            assert wording in (reply["reason"] if decision else reply["warning"])

    async def test_a_prompt_sent_again_overrules_the_warning_for_those_words(self, do, agent):
        await do("kill", claim=BELIEF, why="lost")
        prompts = (BELIEF, "a"), (f"{BELIEF}!", "a"), (f"I say {BELIEF}", "a"), (BELIEF, "b")
        replies = [await agent("hook_prompt", text=text, session=name) for text, name in prompts]
        assert [bool(reply["warning"]) for reply in replies] == [True, False, True, True]

    async def test_agents_are_told_of_public_kills_hypotheses_and_results_only(
        self, box, do, agent
    ):
        box.write(
            "memory/KILL_LIST.md", f"## {BELIEF}\nlost\n\n## Acme will buy us\n- private: true\n"
        )
        box.note("hypotheses/a.md", "Makers earn the spread", kill_if="it loses")
        box.note("hypotheses/b.md", "Acme pays double", kill_if="it does not", private=True)
        append(add_bot(box), {"id": 1, "price": 0.5}, {"id": 1, "pnl": -4})
        await do("sync")
        names = "hook_session_start", "agent_kills", "agent_hypotheses", "agent_bots"
        start, kills, hypotheses, bots = replies = [await agent(name) for name in names]
        assert BELIEF in start["context"]
        assert [kill["claim"] for kill in kills["kills"]] == [BELIEF]
        assert [one["claim"] for one in hypotheses["hypotheses"]] == ["Makers earn the spread"]
        assert bots["bots"][0]["results"]["profit"] == -4
        assert "Acme" not in json.dumps(replies)

    @pytest.mark.parametrize(
        "arguments",
        [None, {}, {"file_path": 3}, {"file_path": "/dev/zero", "edits": 5}, {"file_path": "a\0"}],
    )
    def test_odd_input_gets_no_decision_and_is_no_crash(self, box, arguments):
        assert box.hook("PreToolUse", tool_name="Edit", tool_input=arguments) == {}
        assert not list(box.home.hooks.glob("crashes/*"))
