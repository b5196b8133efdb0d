"""Ask the brain about a trade before you place it. Copy this file next to your bot.

    from brain_client import check_trade

    verdict = check_trade("sniper", trade, socket_path="/home/bot/brain-trade.sock")
    if not verdict["block"]:
        place(trade)

It needs Python 3.8 or later and nothing else.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from typing import Any, Literal


def check_trade(
    bot: str,
    trade: dict[str, Any],
    *,
    socket_path: str | None = None,
    timeout: float = 2.0,
    if_unreachable: Literal["allow", "block"] = "allow",
) -> dict[str, Any]:
    """The verdict on `trade`, which is the same object that the bot will log.

    It returns within `timeout` seconds, and no fault of the brain's makes it raise. When the brain
    is away, too slow or refuses the call, `verdict` is "unavailable", `reason` says why, and
    `block` is what `if_unreachable` says: by default False, so the bot trades as it would alone.
    """
    if if_unreachable not in ("allow", "block"):
        raise ValueError('if_unreachable is "allow" or "block"')
    params = {"bot": bot, "trade": trade, "timeout": timeout}
    request = {"jsonrpc": "2.0", "id": 1, "method": "check_trade", "params": params}
    path = os.fspath(socket_path or _default_socket())
    try:
        reply = json.loads(_exchange(path, json.dumps(request, default=str).encode(), timeout))
        if "error" not in reply and isinstance(reply["result"]["block"], bool):
            return dict(reply["result"])
        reason = f"the brain refused the call: {reply['error']['message']}"
    except (OSError, ValueError, LookupError, TypeError) as error:
        reason = f"no answer from the brain at {path}: {error}"
    return {"verdict": "unavailable", "block": if_unreachable == "block", "reason": reason}


def _exchange(path: str, request: bytes, timeout: float) -> bytes:
    ends_at, reply = time.monotonic() + timeout, b""
    with socket.socket(socket.AF_UNIX) as connection:

        def in_time() -> socket.socket:
            if (left := ends_at - time.monotonic()) <= 0:
                raise TimeoutError("timed out")
            connection.settimeout(left)
            return connection

        in_time().connect(path)
        in_time().sendall(request + b"\n")
        while not reply.endswith(b"\n"):
            if not (data := in_time().recv(65536)):
                raise ConnectionError("it hung up")
            reply += data
    return reply


def _default_socket() -> str:
    if named := os.environ.get("BRAIN_TRADE_SOCKET"):
        return named
    data = os.environ.get("XDG_DATA_HOME") or "~/.local/share"
    data = "~/Library/Application Support" if sys.platform == "darwin" else data
    home = os.environ.get("BRAIN_HOME") or f"{data}/brain"
    return os.path.expanduser(f"{home}/trade.sock")  # noqa: PTH111
