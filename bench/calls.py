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

from figures import Figures, Group, Runs, Target
from ports import free_port, wait_for
from stdio import ENVIRONMENT, STATELESS, Channel, Json, Server, cpu_seconds
from workspace import HOME, program

LONE_READ = "µs of CPU, a lone read"
LONE_WRITE = "µs until a lone write is answered"
READ_OF_MANY = "µs of CPU, a read among many"
WRITE_OF_MANY = "µs of CPU, a write among many"
WRITES = "writes a second"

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
    with database(server, rows) as variables, Server([server, "serve"], "pipes", **variables) as running:
        yield running


def read_costs(server: Server) -> Figures:
    server.run("tools/call", [READ] * 1000, 32)
    return {
        READ_OF_MANY: server.run("tools/call", [READ] * 5000, 32)[0] * 1e6,
        LONE_READ: server.run("tools/call", [READ] * 3000, 1)[0] * 1e6,
    }


def write_costs(server: Server) -> Figures:
    writes = [{"name": "add_booking", "arguments": {"guest": f"{number:0100}"}} for number in range(3500)]
    server.run("tools/call", writes[:500], 16)
    _, lone = server.run("tools/call", writes[500:1500], 1)
    cpu, wall = server.run("tools/call", writes[1500:], 16)
    return {LONE_WRITE: lone * 1e6, WRITES: 1 / wall, WRITE_OF_MANY: cpu * 1e6}


def read(command: list[str], channel: Channel = "pipes") -> Figures:
    with Server(command, channel) as server:
        return read_costs(server)


def guarded_read(server: str) -> Figures:
    with with_tokens(server) as running:
        return read_costs(running)


def guarded_write(server: str) -> Figures:
    with with_tokens(server) as running:
        return write_costs(running)


def read_and_write(server: str, rows: int) -> Figures:
    with with_tokens(server, rows) as running:
        return read_costs(running) | write_costs(running)


def raw_commits() -> Figures:
    """A row in each of three tables: the booking, its replay and its audit."""
    with tempfile.TemporaryDirectory(dir=HOME) as folder, closing(sqlite3.connect(f"{folder}/raw.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        for table in "abc":
            connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, body TEXT)")
        began, commits = time.perf_counter(), 3000
        for _ in range(commits):
            connection.execute("BEGIN IMMEDIATE")
            for table in "abc":
                connection.execute(f"INSERT INTO {table} (body) VALUES (?)", ["x" * 100])
            connection.commit()
        return {WRITES: commits / (time.perf_counter() - began)}


def over_http(command: list[str], variables: dict[str, str], warm_up: int = 1) -> Figures:
    port = free_port()
    (HOME / "read.lua").write_text(WRK)
    server = subprocess.Popen([*command, "--http", str(port)], env=ENVIRONMENT | variables, stderr=subprocess.DEVNULL)

    def cost(in_flight: int, seconds: int) -> float:
        wrk = ["wrk", "-t1", f"-c{in_flight}", f"-d{seconds}", "-s", str(HOME / "read.lua")]
        cpu = cpu_seconds(server.pid)
        printed = subprocess.check_output([*wrk, f"http://127.0.0.1:{port}/mcp"], env=ENVIRONMENT | variables, text=True)
        return (cpu_seconds(server.pid) - cpu) / int(re.findall(r"(\d+) requests in", printed)[0]) * 1e6

    try:
        wait_for(port)
        cost(16, warm_up)
        return {READ_OF_MANY: cost(16, 2), LONE_READ: cost(1, 2)}
    finally:
        server.kill()
        server.wait()


def guarded_over_http(server: str) -> Figures:
    with database(server) as variables:
        return over_http([server, "serve"], variables)


def start_and_list(command: list[str]) -> Figures:
    began = time.perf_counter()
    with Server(command) as server:
        server.run("tools/call", [READ], 1)
        first = time.perf_counter() - began
        if len(server.request("tools/list", {})["tools"]) != 200:
            raise RuntimeError("the list is not whole")
        cpu, _ = server.run("tools/list", [{}] * 30, 1)
        server.run("tools/call", [READ] * 1000, 32)
        return {"ms to a first result": first * 1e3, "ms a list": cpu * 1e3, "MiB at most": server.mib("VmHWM")}


def reads() -> Group:
    ours, peer = [program("local")], [program("peer")]
    runs: Runs = {
        "guarded": partial(guarded_read, program("guarded")),
        "the fair peer": partial(guarded_read, program("fair")),
        "local": partial(read, ours),
        "local, on sockets": partial(read, ours, "sockets"),
        "rmcp": partial(read, peer),
        "rmcp, on sockets": partial(read, peer, "sockets"),
        "tuned rmcp": partial(read, [*peer, "--tuned"]),
    }
    targets = [
        Target(LONE_READ, "guarded", "rmcp", 1.2),
        Target(LONE_READ, "guarded", "the fair peer", 0.6),
        Target(LONE_READ, "local", "rmcp"),
        Target(READ_OF_MANY, "guarded", "rmcp", 1),
        Target(READ_OF_MANY, "local", "rmcp", 0.4),
        Target(READ_OF_MANY, "local", "tuned rmcp", 1.5),
        Target(READ_OF_MANY, "local, on sockets", "rmcp, on sockets", 0.4),
        Target(READ_OF_MANY, "local, on sockets", "tuned rmcp", 1.5),
    ]
    return Group(runs, targets)


def writes() -> Group:
    servers = {
        "shared": "shared",
        "the fair peer": "fair",
        "shared, PostgreSQL": "shared_postgres",
        "the fair peer, PostgreSQL": "fair_postgres",
    }
    runs: Runs = {name: partial(guarded_write, program(package)) for name, package in servers.items()}
    targets = [
        Target(LONE_WRITE, "shared", "the fair peer", 0.8),
        Target(WRITES, "shared, PostgreSQL", "the fair peer, PostgreSQL", at_least=0.7),
        Target(LONE_WRITE, "shared, PostgreSQL", "the fair peer, PostgreSQL"),
        Target(WRITES, "shared", "raw SQLite", at_least=0.2),
    ]
    return Group({**runs, "raw SQLite": raw_commits}, targets)


def http() -> Group:
    runs = {
        "guarded, HTTP": partial(guarded_over_http, program("guarded")),
        "the fair peer, HTTP": partial(guarded_over_http, program("fair")),
        "rmcp, HTTP": partial(over_http, [program("peer")], {}),
        "TypeScript, HTTP": partial(over_http, ["node", str(HOME / "typescript/server.mjs")], {}, 5),
    }
    targets = [
        Target(LONE_READ, "guarded, HTTP", "the fair peer, HTTP", 0.9),
        Target(READ_OF_MANY, "guarded, HTTP", "rmcp, HTTP", 1.5),
        Target(READ_OF_MANY, "guarded, HTTP", "TypeScript, HTTP", 0.2),
    ]
    return Group(runs, targets)


def many_tools() -> Group:
    runs = {"200 tools": [program("local200")], "rmcp, 200 tools": [program("peer200")]}
    limits = {"ms to a first result": 1, "ms a list": 1.5, "MiB at most": 2}
    targets = [Target(figure, "200 tools", "rmcp, 200 tools", limit) for figure, limit in limits.items()]
    return Group({name: partial(start_and_list, command) for name, command in runs.items()}, targets)


def growth() -> Group:
    """The same cost is one within the 30% that two runs of one program can differ by."""
    runs: Runs = {
        "1,000 tools": partial(read, [program("local1000")]),
        "1 tool": partial(read, [program("local")]),
        "a million rows": partial(read_and_write, program("shared"), 1_000_000),
        "an empty ledger": partial(read_and_write, program("shared"), 0),
    }
    ledgers = [Target(figure, "a million rows", "an empty ledger", 1.3) for figure in [READ_OF_MANY, WRITE_OF_MANY]]
    return Group(runs, [Target(READ_OF_MANY, "1,000 tools", "1 tool", 1.3), *ledgers])
