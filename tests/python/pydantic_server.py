"""A server on stdio whose schemas are those that Pydantic writes for everyday types."""

from decimal import Decimal
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from pydantic import BaseModel, Field

server: MCPServer[object] = MCPServer("orders", log_level="ERROR")
HOSTNAME: str = r"^([a-z0-9-]+\.)*[a-z0-9-]+$"


class Change(BaseModel):
    title: str | None = None
    note: str | None = None


@server.tool()
def pay(amount: Annotated[Decimal, Field(max_digits=22, decimal_places=2)]) -> str:
    """Pay an amount."""
    return str(amount)


@server.tool()
def ping(host: Annotated[str, Field(pattern=HOSTNAME, json_schema_extra={"format": "hostname"})]) -> str:
    """Reach a host."""
    return host


@server.tool()
def move(to: tuple[int, str]) -> str:
    """Move to a row and a column."""
    return f"{to[0]}{to[1]}"


@server.tool()
def update(change: Change) -> str:
    """Change some fields."""
    return change.model_dump_json(exclude_unset=True)


server.run()
