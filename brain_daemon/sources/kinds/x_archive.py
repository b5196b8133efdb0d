"""The posts in an X (Twitter) archive: its zip, its folder, or one `tweets.js`."""

import html
import json
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from brain_daemon.core.encoding import decode
from brain_daemon.sources import whole_files
from brain_daemon.sources.items import Item, Source, UnreadableError

POSTS = re.compile(r"(?:^|/)(?:tweets?|note-tweet)(?:-part\d+)?\.js$", re.I)


def read(source: Source) -> Iterator[Item]:
    return source.each_file(
        _file, "tweet.js", "tweets.js", "tweet-part*.js", "tweets-part*.js", "note-tweet*.js"
    )


def _file(source: Source, path: Path) -> Iterator[Item]:
    if not zipfile.is_zipfile(path):
        yield from _posts(source, whole_files.read(path))
        return
    with zipfile.ZipFile(path) as archive:
        if not (names := list(filter(POSTS.search, archive.namelist()))):
            raise UnreadableError("the archive holds no tweets.js")
        for name in names:
            yield from _posts(source, whole_files.unpacked(archive, name))


def _posts(source: Source, script: bytes) -> Iterator[Item]:
    try:
        rows = list(json.loads(decode(script).text.partition("=")[2].strip().rstrip(";")))
    except (ValueError, TypeError) as error:
        raise UnreadableError(f"it is not the whole posts of an X archive ({error})") from error
    for number, row in enumerate(rows, 1):
        try:
            yield from _post(row).in_parts()
        except (ValueError, LookupError, AttributeError, TypeError) as error:
            source.faults.append(f"post {number} cannot be read ({error!r:.80})")


def _post(row: Any) -> Item:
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
    long_text = text if len(text) > 400 else ""
    return Item(str(key), "post", text, at, long_text, is_own=is_own, is_personal=False)
