"""What it costs to stand in front of a REST API, beside FastMCP's `from_openapi`."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from figures import Figures, Group, Target
from stdio import Json, Server
from workspace import CODEGEN, HERE, HOME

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
COUNT = "console.log(require('gpt-tokenizer/encoding/o200k_base').countTokens(require('fs').readFileSync(0, 'utf8')))"


@contextmanager
def api() -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [PYTHON, "-B", "-m", "uvicorn", "api:app", "--port", str(port), "--log-level", "error"]
    with subprocess.Popen(command, cwd=HERE / "servers") as process:
        try:
            for _ in range(300):
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", port)) == 0:
                        break
                time.sleep(0.1)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def tokens(tools: list[Json]) -> float:
    text = json.dumps(tools, separators=(",", ":"), ensure_ascii=False)
    return float(subprocess.check_output(["node", "-e", COUNT], input=text, text=True, cwd=HOME / "typescript"))


def measure(command: list[str]) -> Figures:
    variables = {"MCP_LEDGER": str(FOLDER / "ledger.sqlite3"), "FASTMCP_CHECK_FOR_UPDATES": "off"}
    with api() as url, Server(command, "pipes", SHOP_URL=url, **variables) as server:
        server.send("tools/list", {})
        tools = server.receive()["tools"]
        # FastMCP keeps the name that FastAPI made up.
        read = READ | {"name": next(tool["name"] for tool in tools if tool["name"].startswith(READ["name"]))}
        server.run("tools/call", [read] * 50, 1)
        cpu, _ = server.run("tools/call", [read] * 500, 1)
        shown = [{key: tool[key] for key in ["name", "description", "inputSchema"]} for tool in tools]
        return {
            "µs a read, one at a time": cpu * 1e6,
            "MiB at most": server.peak_mib(),
            "tokens in the list": tokens(tools),
            "tokens in names, descriptions and inputs": tokens(shown),
        }


def rest_api() -> Group:
    shutil.rmtree(FOLDER, ignore_errors=True)
    ours = [CODEGEN, "--specs", str(FOLDER)]
    with api() as url:
        subprocess.run([*ours, "import", f"{url}/openapi.json", "--name", "shop", "--all"], check=True, capture_output=True)
    runs = {"bound": [*ours, "serve", "--allow-unreviewed"], "FastMCP": [PYTHON, "-c", FASTMCP]}
    bounds = {
        "µs a read, one at a time": 0.1,
        "MiB at most": 0.2,
        "tokens in the list": 1,
        "tokens in names, descriptions and inputs": 1,
    }
    targets = [Target(figure, "bound", "FastMCP", bound) for figure, bound in bounds.items()]
    return Group({name: partial(measure, command) for name, command in runs.items()}, targets)
