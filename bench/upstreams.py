"""What it costs to stand in front of a REST API, beside FastMCP's `from_openapi`."""

import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from figures import Figures, Group, Target
from ports import free_port, wait_for
from stdio import Json, Server
from workspace import CODEGEN, HERE, HOME

PYTHON = str(HOME / "python/bin/python")
BOUND_READ = "µs of CPU, a read of a REST API"
FOLDER = HOME / "api"
READ: Json = {"name": "list_orders", "arguments": {"state": "paid", "limit": 10}}
FASTMCP = """
import os, httpx2
from fastmcp import FastMCP
url = os.environ["SHOP_URL"]
server = FastMCP.from_openapi(httpx2.get(url + "/openapi.json").json(), httpx2.AsyncClient(base_url=url))
server.run(show_banner=False, log_level="ERROR")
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
    with api() as url, Server(command, SHOP_URL=url, **variables) as server:
        tools = server.request("tools/list", {})["tools"]
        # FastMCP keeps the name that FastAPI made up.
        read = READ | {"name": next(tool["name"] for tool in tools if tool["name"].startswith(READ["name"]))}
        server.run("tools/call", [read] * 50, 1)
        return {BOUND_READ: server.run("tools/call", [read] * 300, 1)[0] * 1e6}


def rest_api() -> Group:
    shutil.rmtree(FOLDER, ignore_errors=True)
    with api() as url:
        importing = ["--specs", str(FOLDER), "import", f"{url}/openapi.json", "--name", "shop", "--all"]
        subprocess.run([CODEGEN, *importing], check=True, capture_output=True)
    runs = {"serve": [CODEGEN, "--specs", str(FOLDER), "serve", "--allow-unreviewed"], "FastMCP": [PYTHON, "-c", FASTMCP]}
    return Group({name: partial(measure, it) for name, it in runs.items()}, [Target(BOUND_READ, "serve", "FastMCP")])
