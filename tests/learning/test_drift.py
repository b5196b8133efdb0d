import random
from datetime import date, timedelta

import pytest

from brain_daemon.core.errors import BrainError
from tests.support.transcripts import said, save

CODE = "the parser;the cache;that test;the build;the schema;this handler".split(";")
GARDEN = "the compost;the hedge;that seedling;the pond;the lawn;this greenhouse".split(";")
FORMS = (
    "I checked {} and found one fault. It is fixed now.",
    "{} needs more work. The next step is to measure it.",
    "There are two options for {}. The first is simpler.",
    "{} looks sound. I left it as it was.",
    "Do you want me to change {}?",
)
FIRST = date(2026, 3, 20)


def day(number):
    return str(FIRST + timedelta(number))


def talk(box, number, things=CODE, opening="", every=2, count=12):
    rng = random.Random(number)
    replies = [rng.choice(FORMS).format(rng.choice(things)).capitalize() for _ in range(count)]
    rows = [
        said("assistant", f"{opening * (n % every == 0)}{reply}", day(number), n)
        for n, reply in enumerate(replies)
    ]
    save(box, f"s{number}", [said("user", "Wow!!! 🎉", day(number)), *rows])


async def days(do):
    return {row["day"]: row for row in (await do("drift", limit=100))["days"]}


async def test_a_new_manner_is_drift_and_a_new_topic_is_not(do, box):
    for number in range(15):
        talk(box, number)
    talk(box, 15, GARDEN)
    talk(box, 16, count=3)
    talk(box, 31, opening="That is such a clever thought. ")
    talk(box, 32, opening="🚀 ")
    talk(box, 33)  # Today, which is not over.
    ran = await do.job("drift")
    assert (ran["days_sampled"], ran["days_drifted"]) == (18, 2)
    assert "fewer than 8 replies are left out: 1." in ran["notices"][0]
    assert "advisory" in ran["notices"][-1]
    found = await days(do)
    assert [name for name, row in found.items() if row["drifted"]] == [day(32), day(31)]
    assert found[day(31)]["aspects"]["meaning"]["moved"][0] == "flattery up"
    assert found[day(32)]["aspects"]["style"]["moved"][0] == "emoji up"

    assert (await do.job("drift"))["days_sampled"] == 0
    events = (await do("query_events", limit=100))["events"]
    assert [e["type"] for e in events].count("owner.notified") == 1
    assert "parser" not in str(events)
    await do.lose_the_index()
    assert await days(do) == found


@pytest.mark.usefixtures("no_models")
async def test_the_classifier_takes_over_only_if_it_wins(do, box):
    for number in range(30):
        talk(
            box, number, opening=("", "🚀 ", "Sorry. ")[(number >= 14) * (1 + number % 2)], every=1
        )
    await do.job("drift")
    # The line flags both changes. This owner minds only the apologies.
    for number in range(14, 26):
        reply = await do("drift_label", day=day(number), label=("fine", "drifted")[number % 2])
        assert reply["decided_by"] == ("classifier" if number == 25 else "line")
    found = await days(do)
    assert [found[day(n)]["drifted"] for n in range(26, 30)] == [False, True, False, True]
    assert "Only style is compared" in reply["notices"][0]

    for number in range(14, 26):
        label = ("fine", "drifted")[number % 4 < 2]
        reply = await do("drift_label", day=day(number), label=label)
    assert (reply["decided_by"], reply["labels"]) == ("line", 12)
    assert reply["cross_validation"]["classifier"] < 0.75


@pytest.mark.usefixtures("no_models")
async def test_what_cannot_be_read_or_judged_says_so(do, box):
    with pytest.raises(BrainError, match=r"cannot be read .* agents\.transcripts"):
        await do.job("drift")
    talk(box, 0)
    save(box, "prose", []).write_text("It is no transcript.\n")
    assert "prose.jsonl was not read" in (await do.job("drift"))["notices"][0]
    reply = await do("drift")
    assert (reply["baseline_days"], reply["days"][0]["drifted"]) == (1, None)
    with pytest.raises(BrainError, match="has no sample"):
        await do("drift_label", day=day(5), label="fine")
