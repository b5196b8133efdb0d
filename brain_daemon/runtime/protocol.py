"""JSON-RPC 2.0 as both ends of the control socket speak it: one JSON text a line."""

import json
from typing import Any

MAX_LINE_BYTES = 8_000_000
PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
FAILED = -32000
# A param that any method takes, and the notification that it asks for.
PROGRESS = "progress"


def line(message: Any) -> bytes:
    return json.dumps(message).encode() + b"\n"
