"""Lists and calls the toolbox's tools in both eras of MCP. The argument is a program or a URL."""

import asyncio
import sys

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, ElicitResult, TextContent


def text(result: CallToolResult) -> str:
    return "".join(block.text for block in result.content if isinstance(block, TextContent))


async def use(target: str, mode: str) -> None:
    questions: list[object] = []

    async def decline_then_accept(context: object, params: object) -> ElicitResult:
        questions.append(params)
        if len(questions) == 1:
            return ElicitResult(action="decline")
        return ElicitResult(action="accept", content={})

    is_url = target.startswith("http://")
    server = target if is_url else StdioServerParameters(command=target, args=["mcp"])
    async with Client(server, mode=mode, elicitation_callback=decline_then_accept) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        assert names[0] == "get_currency_rate" and len(names) == 5, names
        rate = await client.call_tool("get_currency_rate", {"base": "USD"})
        assert not rate.is_error and '"quote":"RUB"' in text(rate), rate
        refused = await client.call_tool("get_currency_rate", {"base": "usd"})
        assert refused.is_error and "base: expected" in text(refused), refused
        email = {"to": "a@example.com", "subject": "Hello", "body": "Hello."}
        results = [await client.call_tool("send_email", email) for _ in range(2)]
        sent = sum(not result.is_error for result in results)
        print(f"{client.protocol_version}: asked {len(questions)}, sent {sent}")


for era in ("legacy", "auto"):
    asyncio.run(use(sys.argv[1], era))
