"""Uses the suite's shop, and prints what it saw. Arguments: a mode, then a URL or a program."""

import asyncio
import json
import sys

from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult, EmbeddedResource, ToolListChangedNotification


def show(label: str, value: object) -> None:
    print(label, json.dumps(value, sort_keys=True, separators=(",", ":")))


async def hears_of_a_change(client: Client, announced: asyncio.Event) -> bool:
    tools = client.server_capabilities.tools
    if tools is None or not tools.list_changed:
        return False
    if client.protocol_version < "2026-07-28":
        await client.call_tool("grow", {})
        await announced.wait()
    else:
        async with client.listen(tools_list_changed=True) as subscription:
            await client.call_tool("grow", {})
            await anext(aiter(subscription))
    return "added" in [tool.name for tool in (await client.list_tools()).tools]


async def visit(mode: str, target: str, *arguments: str) -> None:
    announced = asyncio.Event()
    reports: list[int] = []
    has_all_reports = asyncio.Event()

    async def accept(context: object, params: object) -> ElicitResult:
        return ElicitResult(action="accept", content={})

    async def hear(message: object) -> None:
        if isinstance(message, ToolListChangedNotification):
            announced.set()

    async def note(progress: float, total: float | None, message: str | None) -> None:
        reports.append(int(progress))
        if progress == total:
            has_all_reports.set()

    program = StdioServerParameters(command=target, args=list(arguments), env={"TOOLWRIGHT_CHILD": "1"})
    server = target if target.startswith("http://") else program
    async with Client(server, mode=mode, elicitation_callback=accept, message_handler=hear) as client:
        print(client.protocol_version)
        print("title", (await client.list_tools()).tools[0].title)
        results = [await client.call_tool(name, {}) for name in ("stock", "search", "find")]
        results.append(await client.call_tool("count", {"to": 3}, progress_callback=note))
        show("data", [result.structured_content for result in results])
        await has_all_reports.wait()
        show("progress", reports)
        blocks = (await client.call_tool("invoice", {})).content
        show("documents", [block.resource.mime_type for block in blocks if isinstance(block, EmbeddedResource)])
        show("refunded", not (await client.call_tool("refund", {})).is_error)
        show("announced", await hears_of_a_change(client, announced))


asyncio.run(visit(*sys.argv[1:]))
