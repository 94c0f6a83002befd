"""A small server on stdio or, given an argument, on a free port of loopback."""

import os
import socket
import sys

import uvicorn
from mcp.server.mcpserver import MCPServer

server: MCPServer[object] = MCPServer("shop", log_level="ERROR")


@server.tool(name="shop.total")
def total(prices: dict[str, int], tip: int = 1) -> int:
    """Add up a bill."""
    return sum(prices.values()) + tip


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
