"""What a running server costs."""

import json
import os
import re
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from figures import Figures, Group, Target
from ports import free_port, wait_for
from stdio import ENVIRONMENT, STATELESS, Json, Server, cpu_seconds
from workspace import HOME, program

READ_ON_STDIO = "µs of CPU, a read on stdio"
READ_OVER_HTTP = "µs of CPU, a read over HTTP"

READ: Json = {"name": "find_bookings_0", "arguments": {"status": "confirmed", "limit": 10, "query": "smith"}}
WRK = f"""
wrk.method = "POST"
wrk.body = [[{json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": READ | {"_meta": STATELESS}})}]]
wrk.headers = {{
  ["Host"] = "localhost", ["Content-Type"] = "application/json", ["Accept"] = "application/json, text/event-stream",
  ["MCP-Protocol-Version"] = "2026-07-28", ["Mcp-Method"] = "tools/call", ["Mcp-Name"] = "find_bookings_0",
  ["Authorization"] = "Bearer " .. (os.getenv("MCP_TOKEN") or "none"),
}}
function response(status, headers, body)
  if not body:find("Guest 10") then io.stderr:write(body) os.exit(1) end
end
"""
FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows)
INSERT INTO mcp_operations (id, name, fingerprint, claim, state, outcome, updated, expires)
SELECT printf('op_%032x', i), printf('op_%032x', i), lower(hex(randomblob(32))), lower(hex(randomblob(32))),
    'done', '{}', :now, :now + 86400000 FROM n;
INSERT INTO mcp_audit (id, server, at, channel, connection, tool, outcome, handles)
SELECT id, 'shared', :now, 'mcp', (SELECT id FROM mcp_connections), 'add_booking', 'ok', '[]' FROM mcp_operations
"""


def with_token(server: str, variables: dict[str, str]) -> dict[str, str]:
    create = [server, "token", "create", "--tenant", "acme", "--person", "owner"]
    printed = subprocess.run(create, env=variables, check=True, capture_output=True, text=True).stdout
    return variables | {"MCP_TOKEN": re.findall(r"mcp_\w+", printed)[0]}


@contextmanager
def database(server: str, rows: int = 0) -> Iterator[dict[str, str]]:
    """The variables of a server with tokens on a new database, whose ledger has this many writes and audit rows."""
    if server.endswith("postgres"):
        url, name = os.environ["MCP_TEST_POSTGRES"], f"bench_{time.time_ns()}"
        subprocess.run(["psql", "--quiet", url, "--command", f"CREATE DATABASE {name}"], check=True)
        yield with_token(server, {"DATABASE_URL": f"{url.rpartition('/')[0]}/{name}"})
        return
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        ledger = {"MCP_LEDGER": f"{folder}/bench.db"} if server.endswith("guarded") else {}
        variables = with_token(server, {"DATABASE_URL": f"sqlite://{folder}/bench.db?mode=rwc"} | ledger)
        with closing(sqlite3.connect(f"{folder}/bench.db")) as connection, connection:
            connection.execute("PRAGMA cache_size = -1000000")
            for statement in FILL.split(";") if rows else []:
                connection.execute(statement, {"rows": rows, "now": int(time.time() * 1000)})
        yield variables


@contextmanager
def with_tokens(server: str, rows: int = 0) -> Iterator[Server]:
    with database(server, rows) as variables, Server([server, "serve"], **variables) as running:
        yield running


def read(server: Server) -> Figures:
    server.run("tools/call", [READ] * 1000, 1)
    return {READ_ON_STDIO: server.run("tools/call", [READ] * 5000, 1)[0] * 1e6}


def guarded_read(package: str) -> Figures:
    with with_tokens(program(package)) as server:
        return read(server)


def local_read(package: str) -> Figures:
    with Server([program(package)]) as server:
        return read(server)


def write(package: str, lone: str, rows: int = 0) -> Figures:
    writes = [{"name": "add_booking", "arguments": {"guest": f"{number:0100}"}} for number in range(3000)]
    with with_tokens(program(package), rows) as server:
        server.run("tools/call", writes[:500], 1)
        return {
            lone: server.run("tools/call", writes[500:2000], 1)[1] * 1e6,
            f"{lone}, among 16 of one tenant": server.run("tools/call", writes[2000:], 16)[1] * 1e6,
        }


def over_http(package: str) -> Figures:
    port, server = free_port(), program(package)
    (HOME / "read.lua").write_text(WRK)
    with database(server) as variables:
        environment = ENVIRONMENT | variables
        running = subprocess.Popen([server, "serve", "--http", str(port)], env=environment, stderr=subprocess.DEVNULL)

        def cost(seconds: int) -> float:
            wrk = ["wrk", "-t1", "-c1", f"-d{seconds}", "-s", str(HOME / "read.lua"), f"http://127.0.0.1:{port}/mcp"]
            cpu, printed = cpu_seconds(running.pid), subprocess.check_output(wrk, env=environment, text=True)
            return (cpu_seconds(running.pid) - cpu) / int(re.findall(r"(\d+) requests in", printed)[0]) * 1e6

        try:
            wait_for(port)
            cost(1)
            return {READ_OVER_HTTP: cost(2)}
        finally:
            running.kill()
            running.wait()


def reads() -> Group:
    runs = {
        "guarded": partial(guarded_read, "guarded"),
        "fair peer": partial(guarded_read, "fair"),
        "local": partial(local_read, "local"),
        "rmcp": partial(local_read, "peer"),
    }
    return Group(runs, [Target(READ_ON_STDIO, "guarded", "fair peer", 0.5), Target(READ_ON_STDIO, "local", "rmcp")])


def http() -> Group:
    runs = {"guarded": partial(over_http, "guarded"), "fair peer": partial(over_http, "fair")}
    return Group(runs, [Target(READ_OVER_HTTP, "guarded", "fair peer", 0.8)])


def sqlite_writes() -> Group:
    lone = "µs, a write on SQLite"
    runs = {
        "guarded": partial(write, "shared", lone),
        "fair peer": partial(write, "fair", lone),
        "after 300,000 writes": partial(write, "shared", lone, 300_000),
    }
    return Group(runs, [Target(lone, "guarded", "fair peer", 0.9), Target(lone, "after 300,000 writes", "guarded")])


def postgres_writes() -> Group:
    lone = "µs, a write on PostgreSQL"
    runs = {"guarded": partial(write, "shared_postgres", lone), "fair peer": partial(write, "fair_postgres", lone)}
    busy = Target(f"{lone}, among 16 of one tenant", "guarded", "fair peer")
    return Group(runs, [Target(lone, "guarded", "fair peer", 0.9), busy])
