import json
import shutil

import pytest

from brain_daemon.core.errors import UnreadableError


def post(number, text, **more):
    at = f"Mon Apr 20 09:0{number}:00 +0000 2026"
    return {"tweet": {"id_str": str(number), "full_text": text, "created_at": at, **more}}


async def test_an_archive_gives_the_same_posts_as_a_folder_and_zipped(sources, do):
    links = {"urls": [{"url": "https://t.co/x", "expanded_url": "https://example.org/a"}]}
    posts = [post(1, "Q&amp;A https://t.co/x", entities=links), {}, post(2, "RT @ann: Hi")]
    note = {"noteTweetId": "9", "createdAt": "2026-04-21T09:00:00.000Z", "core": {"text": "Long"}}
    sources.write("x/data/tweets.js", f"window.YTD.tweets.part0 = {json.dumps(posts)}")
    sources.write(
        "x/data/note-tweet.js", f"window.YTD.n.part0 = {json.dumps([{'noteTweet': note}])}"
    )
    sources.write("x/data/direct-messages.js", "window.YTD.direct_messages.part0 = []")
    await sources.add("x", "x", sources.root / "x")
    [fault] = (await sources.run("x"))["faults"]
    assert fault.startswith("tweets.js: post 2 cannot be read")
    assert await sources.summaries() == ["Q&A https://example.org/a", "RT @ann: Hi", "Long"]
    assert await sources.own() == ["Q&A https://example.org/a", "Long"]

    zipped = shutil.make_archive(str(sources.root / "twitter"), "zip", sources.root / "x")
    reply = await do("read_source_file", file=zipped)
    assert (reply["kind"], reply["read"], reply["added"]) == ("x", 3, 0)
    with pytest.raises(UnreadableError, match="not the whole posts"):
        await sources.read("tweets.js", 'window.YTD.tweets.part0 = [{"tweet"')
