"""What it costs to stand in front of a REST API or an MCP server, beside FastMCP's `from_openapi` and its proxy."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from calls import LONE_READ
from calls import READ as BOOKINGS
from figures import Figures, Group, Target
from ports import free_port, wait_for
from stdio import Json, Server
from tokens import of_list
from workspace import CODEGEN, HERE, HOME, program

PYTHON = str(HOME / "python/bin/python")
FOLDER = HOME / "api"
READ: Json = {"name": "list_orders", "arguments": {"state": "paid", "limit": 10}}
FASTMCP = """
import os, httpx2
from fastmcp import FastMCP
url = os.environ["SHOP_URL"]
server = FastMCP.from_openapi(httpx2.get(url + "/openapi.json").json(), httpx2.AsyncClient(base_url=url))
server.run(show_banner=False, log_level="ERROR")
"""
PROXY = """
import sys
from fastmcp import Client
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy
import asyncio
async def main():
    # A client that is already connected is used for every call, which is FastMCP's quickest way.
    async with Client(StdioTransport(sys.argv[1], [])) as client:
        await create_proxy(client).run_async(show_banner=False, log_level="ERROR")
asyncio.run(main())
"""


@contextmanager
def api() -> Iterator[str]:
    port = free_port()
    command = [PYTHON, "-B", "-m", "uvicorn", "api:app", "--port", str(port), "--log-level", "error"]
    with subprocess.Popen(command, cwd=HERE / "servers") as process:
        try:
            wait_for(port)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def measure(command: list[str]) -> Figures:
    variables = {"MCP_LEDGER": str(FOLDER / "ledger.sqlite3"), "FASTMCP_CHECK_FOR_UPDATES": "off"}
    with api() as url, Server(command, "pipes", SHOP_URL=url, **variables) as server:
        tools = server.request("tools/list", {})["tools"]
        # FastMCP keeps the name that FastAPI made up.
        read = READ | {"name": next(tool["name"] for tool in tools if tool["name"].startswith(READ["name"]))}
        server.run("tools/call", [read] * 50, 1)
        cpu, _ = server.run("tools/call", [read] * 500, 1)
        own = [tool for tool in tools if tool["name"] not in ["confirm_action", "list_recent_changes"]]
        shown = [{key: tool[key] for key in ["name", "description", "inputSchema"]} for tool in own]
        return {
            LONE_READ: cpu * 1e6,
            "MiB at most": server.mib("VmHWM"),
            "MiB that are not mapped from files": server.mib("RssAnon"),
            "tokens in the whole list": of_list(tools),
            "tokens in the operations' names, descriptions and inputs": of_list(shown),
        }


def rest_api() -> Group:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with api() as url:
        importing = ["--specs", str(FOLDER), "import", f"{url}/openapi.json", "--name", "shop", "--all"]
        subprocess.run([CODEGEN, *importing], check=True, capture_output=True)
    runs = {"serve": [CODEGEN, "--specs", str(FOLDER), "serve", "--allow-unreviewed"], "FastMCP": [PYTHON, "-c", FASTMCP]}
    bounds: dict[str, float | None] = {
        LONE_READ: 0.1,
        "MiB at most": None,
        "MiB that are not mapped from files": None,
        "tokens in the whole list": 1,
        "tokens in the operations' names, descriptions and inputs": 1,
    }
    targets = [Target(figure, "serve", "FastMCP", bound) for figure, bound in bounds.items()]
    return Group({name: partial(measure, command) for name, command in runs.items()}, targets)


def forwarded(command: list[str]) -> Figures:
    """The CPU of the process in front, which is all that it adds."""
    with Server(command, "pipes", FASTMCP_CHECK_FOR_UPDATES="off") as server:
        server.run("tools/call", [BOOKINGS] * 50, 1)
        return {LONE_READ: server.run("tools/call", [BOOKINGS] * 500, 1)[0] * 1e6}


def forwarding() -> Group:
    upstream, folder = program("peer"), HOME / "forwarding"
    shutil.rmtree(folder, ignore_errors=True)
    ours = [CODEGEN, "--specs", str(folder)]
    subprocess.run([*ours, "import", "--name", "old", "--", upstream], check=True, capture_output=True)
    tools = folder / "old/tools.yaml"
    tools.write_text(tools.read_text().replace("effect: notify", "effect: read").replace("    unreviewed: true\n", ""))
    runs = {"forwarded": [*ours, "serve"], "FastMCP's proxy": [PYTHON, "-c", PROXY, upstream]}
    target = Target(LONE_READ, "forwarded", "FastMCP's proxy", 0.2)
    return Group({name: partial(forwarded, command) for name, command in runs.items()}, [target])
