"""Jots go to the note that they are about, or are flagged."""

import pytest

from brain_daemon.core.errors import BrainError, UsageError

pytestmark = pytest.mark.usefixtures("no_models")


@pytest.fixture(autouse=True)
def notes(box):
    box.note("clients/Torvane.md", "Torvane", "Our client in Oslo.\n\n- Invoice 2031 is open")
    box.note("House.md", "House", "The boiler is old.")


async def test_a_jot_is_added_once_with_its_date_and_can_be_taken_back(do, box):
    before = box.read("clients/Torvane.md")
    await do("capture", text="the client paid")
    [routed] = (await do.job("route"))["routed"]
    assert (
        box.read("clients/Torvane.md")
        == before + "- 2026-04-22: the client paid *(brain: jotted)*\n"
    )
    assert (await do("brief"))["applied"][0]["undo"] == f"brainctl undo {routed['id']}"
    await do("undo", id=routed["id"])
    await do.lose_the_index()
    assert (await do.job("route"))["routed"] == []
    assert box.read("clients/Torvane.md") == before


async def test_a_jot_that_fits_two_notes_waits_for_the_owner_to_name_one(do, box):
    box.note("clients/Hartsell.md", "Hartsell", "A client. Their invoice is late.")
    await do("capture", text="the client paid")
    result = await do.job("route")
    assert (result["routed"], len(result["flagged"][0]["possible"])) == ([], 2)
    [item] = await do.queue("unrouted")
    with pytest.raises(UsageError, match="--as"):
        await do("decide", id=item["id"], decision="approve")
    with pytest.raises(BrainError, match="brain's own"):
        await do("decide", id=item["id"], decision="approve", wording="KILL_LIST")
    await do("decide", id=item["id"], decision="approve", wording="hartsell")
    assert box.read("clients/Hartsell.md").endswith(
        "late.\n\n- 2026-04-22: the client paid *(brain: jotted)*\n"
    )


async def test_of_a_daily_note_only_the_news_is_routed(do, box):
    box.write(
        "daily/2026-04-22.md",
        "- Torvane signed the renewal <script>x</script>\n- [ ] ask Torvane about parking\n"
        "- Will Torvane have paid by June?\n- slept badly\n- new gutters for the [[House]]\n",
    )
    box.write("daily/2026-03-01.md", "- Torvane cancelled the workshop\n")
    result = await do.job("route")
    assert [row["note"] for row in result["routed"]] == ["clients/Torvane.md", "House.md"]
    assert result["flagged"] == []
    assert "<script" not in box.read("clients/Torvane.md")


async def test_a_private_jot_is_not_copied_into_a_public_note_unasked(do, box):
    box.note("daily/2026-04-22.md", "Today", "Torvane paid in cash", private=True)
    result = await do.job("route")
    assert (result["routed"], len(result["flagged"])) == ([], 1)
    assert (await do("review", public_only=True))["items"] == []


async def test_undo_leaves_a_line_that_the_owner_has_changed(do, box):
    await do("capture", text="Torvane paid invoice 2031")
    [routed] = (await do.job("route"))["routed"]
    edited = box.read("clients/Torvane.md").replace("paid invoice", "paid half of invoice")
    box.write("clients/Torvane.md", edited)
    with pytest.raises(BrainError, match="changed or gone"):
        await do("undo", id=routed["id"])
    assert box.read("clients/Torvane.md") == edited
