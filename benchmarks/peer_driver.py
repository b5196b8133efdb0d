"""Runs under basic-memory's own Python: its command line, with our embedder registered first."""

import asyncio
import json
import os
import sys
import time

from fastembed import TextEmbedding
from fastembed.common.model_description import ModelSource, PoolingType

MODEL = os.environ["BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL"]


async def search(questions: list[str]) -> None:
    from fastmcp import Client
    from fastmcp.client.transports import StdioTransport

    found, timings = {}, []
    async with Client(
        StdioTransport(sys.executable, ["-P", __file__, "mcp"], dict(os.environ))
    ) as client:
        await asyncio.sleep(20)  # Its start-up scan would slow the first searches.
        for question in questions:
            began = time.perf_counter()
            asked = {"query": question, "page_size": 10, "output_format": "json"}
            reply = await client.call_tool("search_notes", asked)
            timings.append((time.perf_counter() - began) * 1000)
            rows = json.loads(reply.content[0].text)["results"]
            found[question] = list(dict.fromkeys(row["file_path"] for row in rows))
    print(json.dumps({"found": found, "ms": timings}))


def main() -> None:
    TextEmbedding.add_custom_model(
        MODEL, PoolingType.MEAN, True, ModelSource(hf=MODEL), 384, "onnx/model.onnx"
    )
    if sys.argv[1] == "download":
        TextEmbedding(MODEL)
    elif sys.argv[1] == "search":
        asyncio.run(search(json.load(sys.stdin)))
    else:
        from basic_memory.cli.main import app

        app()


if __name__ == "__main__":
    main()
