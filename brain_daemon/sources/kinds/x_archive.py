"""The posts in an X (Twitter) archive: its zip, its folder, or one `tweets.js`."""

import html
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

from brain_daemon.sources.items import Item, Source, UnreadableError

POSTS = re.compile(r"(?:^|/)(?:tweets?|note-tweet)(?:-part\d+)?\.js$")


def read(source: Source) -> Iterator[Item]:
    return source.each_file(_file, "tweet.js", "tweets.js", "tweet*-part*.js", "note-tweet.js")


def _file(_source: Source, path: Path) -> Iterator[Item]:
    if not zipfile.is_zipfile(path):
        yield from _posts(path.read_bytes())
        return
    with zipfile.ZipFile(path) as archive:
        for name in filter(POSTS.search, archive.namelist()):
            yield from _posts(archive.read(name))


def _posts(script: bytes) -> Iterator[Item]:
    try:
        for row in json.loads(script.partition(b"=")[2]):
            if long := row.get("noteTweet"):
                key, text = long["noteTweetId"], long["core"]["text"]
                at = datetime.fromisoformat(long["createdAt"])
            else:
                post = row.get("tweet", row)
                key, text = post["id_str"], html.unescape(post["full_text"])
                at = datetime.strptime(post["created_at"], "%a %b %d %H:%M:%S %z %Y")
                for link in post.get("entities", {}).get("urls", []):
                    text = text.replace(link["url"], link.get("expanded_url") or link["url"])
            is_own = not text.startswith("RT @")
            yield Item(
                key,
                "post",
                text,
                at,
                text if len(text) > 400 else "",
                is_own=is_own,
                is_personal=False,
            )
    except (ValueError, LookupError, AttributeError, TypeError) as error:
        raise UnreadableError(f"it is not the posts of an X archive ({error!r:.80})") from error
