"""The MCP server, through the SDK's own client."""

import json
import re
import subprocess
from contextlib import AsyncExitStack

import httpx
import httpx2
import psutil
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.sandbox import eventually

pytestmark = pytest.mark.usefixtures("no_models")


def over_stdio(box):
    return Client(StdioServerParameters(command=box.command, args=["mcp"], env=box.env))


async def use(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result
    return json.loads(result.content[0].text)


def servers():
    return [
        child for child in psutil.Process().children(recursive=True) if "mcp" in child.cmdline()
    ]


async def test_clients_share_the_daemon_use_every_tool_and_leave_nothing_behind(box):
    box.note("memory/fees.md", "Taker fees eat the edge")
    box.start()
    box.call("kill", claim="Grids always pay", why="they lost")
    box.call("sync")
    async with AsyncExitStack() as stack:
        one, other = [await stack.enter_async_context(over_stdio(box)) for _ in range(2)]
        assert len((await one.list_tools()).tools) == 16
        made = [
            await use(
                one, "record_event", source="a", type=kind, payload={"summary": said}, actor="me"
            )
            for kind, said in (("decision", "Pay the fees"), ("note", "Fees are too high"))
        ]
        first, second = (row["event_id"] for row in made)
        rows = await use(other, "query_events", source="a", order="asc")
        assert [row["payload"]["summary"] for row in rows] == ["Pay the fees", "Fees are too high"]
        found = await use(other, "semantic_search", query="fees", agent="b", session_id="1")
        usage = {"used_event_ids": [first], "ignored": [{"event_id": second, "reason": "stale"}]}
        assert (await use(other, "report_usage", trace_id=found["trace_id"], **usage))[
            "used_count"
        ] == 1
        edge = {"from_event_id": second, "to_event_id": first, "relation": "contradicts"}
        assert (await use(one, "propose_edge", **edge, created_by="owner"))["created"]
        assert (await use(one, "health_check"))["all_healthy"]
        [hit] = (await use(one, "recall", query="taker"))["hits"]
        assert "Taker fees" in (await use(one, "read_note", path=hit["path"]))["text"]
        assert (await use(one, "why", claim=hit["belief"]["id"]))["evidence"][0]["paths"] == [
            hit["path"]
        ]
        assert (await use(one, "check_killed", text="grids always pay"))["matches"][0][
            "why"
        ] == "they lost"
        assert (await use(one, "list_kills"))["kills"][0]["why"] == "they lost"
        assert (await use(one, "list_hypotheses"))["hypotheses"] == []
        assert (await use(one, "bot_results"))["bots"] == []
        await use(one, "remember", text="Makers pay no fee")
        await use(one, "propose_kill", claim="Fees are small", why="they are not")
        await use(one, "predict", claim="Fees rise", p=0.6, by="2099-01-01")
        refused = await one.call_tool("read_note", {"path": "../home/config.toml"})
        assert refused.is_error
        assert "There is no note" in refused.content[0].text
        assert len(servers()) == 2
    eventually(lambda: not servers())
    assert len(box.call("review")["items"]) == 6
    assert box.call("show_event", id=first)["edges"][0]["created_by"] == "agent: owner"


async def test_with_no_daemon_it_does_the_work_as_an_agent_and_keeps_no_lock(box):
    async with over_stdio(box) as client:
        made = await use(client, "record_event", source="a", type="t", payload={"summary": "s"})
        assert not (await use(client, "health_check"))["targets"]["daemon"]["healthy"]
        box.start()
        assert len(await use(client, "query_events")) == 1
    assert box.call("show_event", id=made["event_id"])["channel"] == "agent"


async def test_http_needs_the_token_and_a_loopback_origin(box):
    command = [box.command, "mcp", "--http", "--port", "0"]
    with subprocess.Popen(command, env=box.env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/mcp", server.stderr.readline())[0]
            known = {"Authorization": f"Bearer {box.home.mcp_token.read_text()}"}
            tries = [{}, {"Authorization": "Bearer x"}, known | {"Origin": "https://example.org"}]
            codes = [
                httpx.post(url, json={}, headers=h, trust_env=False).status_code for h in tries
            ]
            assert codes == [401, 401, 403]
            async with (
                httpx2.AsyncClient(headers=known, trust_env=False, timeout=60) as http,
                Client(streamable_http_client(url, http_client=http)) as client,
            ):
                assert (await use(client, "remember", text="It works"))["status"] == "pending"
        finally:
            server.terminate()
