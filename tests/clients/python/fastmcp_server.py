"""A FastMCP server for forwarding.mjs: on stdio, or with a token on the port that is its argument."""

import asyncio
import os
import sys

os.environ["FASTMCP_CHECK_FOR_UPDATES"] = "off"

from fastmcp import Context, FastMCP
from fastmcp.exceptions import ToolError
from fastmcp.server.auth import StaticTokenVerifier

ports = [int(port) for port in sys.argv[1:]]
server = FastMCP("bank", auth=StaticTokenVerifier({"open-sesame": {"client_id": "guards"}}) if ports else None)
deposits = []


@server.tool(annotations={"readOnlyHint": True})
def total() -> int:
    """Returns the sum of all deposits."""
    return sum(deposits)


@server.tool
def deposit(cents: int) -> str:
    """Pays money in."""
    if cents <= 0:
        raise ToolError("Only a positive amount can be paid in.")
    deposits.append(cents)
    return "Thank you."


@server.tool(annotations={"readOnlyHint": True})
async def audit(context: Context) -> str:
    """Checks the books in two steps."""
    for step in [1, 2]:
        await context.report_progress(step, 2)
        await asyncio.sleep(0.2)
    return "All is well."


if ports:
    server.run("http", host="127.0.0.1", port=ports[0], show_banner=False)
else:
    server.run(show_banner=False)
