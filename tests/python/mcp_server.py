"""A small server on stdio or, given an argument, on a free port of loopback."""

import os
import socket
import sys
from typing import Annotated

import uvicorn
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from pydantic import BaseModel

server: MCPServer[object] = MCPServer("shop", log_level="ERROR")


@server.tool(name="shop.total")
def total(prices: dict[str, int], tip: int = 1) -> int:
    """Add up a bill."""
    return sum(prices.values()) + tip


@server.tool()
async def count(context: Context[object, object]) -> str:
    """Report progress."""
    for done in (1, 2):
        await context.report_progress(done, 2, "Busy")
    return "Done."


class Person(BaseModel):
    name: str


def ask_name() -> Elicit[Person]:
    return Elicit("Who?", Person)


@server.tool()
def greet(person: Annotated[Person, Resolve(ask_name)]) -> str:
    """Ask the user's name."""
    return f"Hello, {person.name}"


@server.tool()
async def grow(name: str, context: Context[object, object]) -> str:
    """Add a tool."""
    server.add_tool(lambda: "New.", name=name)
    await context.notify_tools_changed()
    return "Done."


@server.tool()
def die() -> str:
    """End the process without an answer."""
    os._exit(1)


if len(sys.argv) == 1:
    server.run()
else:
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", flush=True)
    config = uvicorn.Config(server.streamable_http_app(), log_level="error")
    uvicorn.Server(config).run(sockets=[listener])
