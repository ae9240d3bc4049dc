"""What a running server costs."""

import json
import re
import socket
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial

from figures import Figures, Group, Runs, Target
from stdio import ENVIRONMENT, STATELESS, Channel, Json, Server, cpu_seconds
from workspace import HOME, program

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
SELECT id, 'shared1', :now, 'mcp', (SELECT id FROM mcp_connections), 'add_booking', 'ok', '[]' FROM mcp_operations
"""


@contextmanager
def database(command: list[str], rows: int = 0) -> Iterator[dict[str, str]]:
    """The variables of a guarded server on a new database, whose ledger has this many writes and audit rows."""
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        variables = {"DATABASE_URL": f"sqlite://{folder}/bench.db"}
        if "shared" not in command[0].rpartition("/")[2]:
            variables["MCP_LEDGER"] = f"{folder}/bench.db"
        create = [command[0], "token", "create", "--tenant", "acme", "--person", "owner"]
        printed = subprocess.run(create, env=variables, check=True, capture_output=True, text=True).stdout
        with closing(sqlite3.connect(f"{folder}/bench.db")) as connection, connection:
            connection.execute("PRAGMA cache_size = -1000000")
            for statement in FILL.split(";") if rows else []:
                connection.execute(statement, {"rows": rows, "now": int(time.time() * 1000)})
        yield variables | {"MCP_TOKEN": re.findall(r"mcp_\w+", printed)[0]}


def read_costs(server: Server) -> Figures:
    server.run("tools/call", [READ] * 1000, 32)
    return {
        "µs a read": server.run("tools/call", [READ] * 5000, 32)[0] * 1e6,
        "µs a read, one at a time": server.run("tools/call", [READ] * 2000, 1)[0] * 1e6,
    }


def read(command: list[str], channel: Channel = "pipes") -> Figures:
    with Server(command, channel) as server:
        return read_costs(server)


def guarded(command: list[str]) -> Figures:
    with database(command) as variables, Server(command, "pipes", **variables) as server:
        return read_costs(server)


def shared(command: list[str], rows: int) -> Figures:
    writes = [{"name": "add_booking", "arguments": {"guest": f"{number:0100}"}} for number in range(5500)]
    with database(command, rows) as variables, Server(command, "pipes", **variables) as server:
        figures = read_costs(server)
        server.run("tools/call", writes[:500], 16)
        cpu, wall = server.run("tools/call", writes[500:], 16)
        return figures | {"writes a second": 1 / wall, "µs a write": cpu * 1e6}


def raw_commits() -> Figures:
    """A row in each of three tables: the booking, its replay and its audit."""
    with tempfile.TemporaryDirectory(dir=HOME) as folder, closing(sqlite3.connect(f"{folder}/raw.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL")
        for table in "abc":
            connection.execute(f"CREATE TABLE {table} (id INTEGER PRIMARY KEY, body TEXT)")
        began, commits = time.perf_counter(), 5000
        for _ in range(commits):
            connection.execute("BEGIN IMMEDIATE")
            for table in "abc":
                connection.execute(f"INSERT INTO {table} (body) VALUES (?)", ["x" * 100])
            connection.commit()
        return {"writes a second": commits / (time.perf_counter() - began)}


def over_http(command: list[str], variables: dict[str, str], warm_up: int = 1) -> Figures:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (HOME / "read.lua").write_text(WRK)

    def load(seconds: int) -> int:
        wrk = ["wrk", "-t1", "-c16", f"-d{seconds}", "-s", str(HOME / "read.lua"), f"http://127.0.0.1:{port}/mcp"]
        printed = subprocess.check_output(wrk, env=ENVIRONMENT | variables, text=True)
        return int(re.findall(r"(\d+) requests in", printed)[0])

    server = subprocess.Popen([*command, "--http", str(port)], env=ENVIRONMENT | variables, stderr=subprocess.DEVNULL)
    try:
        time.sleep(2)
        load(warm_up)
        cpu, calls = cpu_seconds(server.pid), load(3)
        return {"µs a read": (cpu_seconds(server.pid) - cpu) / calls * 1e6}
    finally:
        server.kill()
        server.wait()


def guarded_over_http(command: list[str]) -> Figures:
    with database(command) as variables:
        return over_http(command, variables)


def start_and_list(command: list[str]) -> Figures:
    began = time.perf_counter()
    with Server(command) as server:
        server.run("tools/call", [READ], 1)
        first = time.perf_counter() - began
        server.send("tools/list", {})
        if len(server.receive()["tools"]) != 200:
            raise RuntimeError("the list is not whole")
        cpu, _ = server.run("tools/list", [{}] * 30, 1)
        server.run("tools/call", [READ] * 1000, 32)
        return {"ms to a first result": first * 1e3, "ms a list": cpu * 1e3, "MiB at most": server.peak_mib()}


def local_reads() -> Group:
    ours, peer = [program("local1")], [program("peer1")]
    runs = {
        "local": partial(read, ours),
        "local, on sockets": partial(read, ours, "sockets"),
        "lean rmcp": partial(read, [*peer, "--lean"]),
        "rmcp": partial(read, peer),
        "rmcp, on sockets": partial(read, peer, "sockets"),
    }
    pairs = [("local", "lean rmcp", 1.5), ("local", "rmcp", 0.4)]
    pairs += [("local, on sockets", "lean rmcp", 1.5), ("local, on sockets", "rmcp, on sockets", 0.4)]
    targets = [Target("µs a read", *pair) for pair in pairs]
    return Group(runs, targets + [Target("µs a read, one at a time", "local", peer) for peer in ["lean rmcp", "rmcp"]])


def guarded_calls() -> Group:
    runs: Runs = {
        "guarded": partial(guarded, [program("guarded1"), "serve"]),
        "rmcp": partial(read, [program("peer1")]),
        "`shared`": partial(shared, [program("shared1"), "serve"], 0),
        "raw SQLite": raw_commits,
    }
    targets = [
        Target("µs a read", "guarded", "rmcp", 1),
        Target("µs a read, one at a time", "guarded", "rmcp"),
        Target("µs a read", "`shared`", "rmcp"),
        Target("writes a second", "`shared`", "raw SQLite", at_least=0.2),
    ]
    return Group(runs, targets)


def http() -> Group:
    runs = {
        "guarded, HTTP": partial(guarded_over_http, [program("guarded1"), "serve"]),
        "rmcp, HTTP": partial(over_http, [program("peer1")], {}),
        "TypeScript, HTTP": partial(over_http, ["node", str(HOME / "typescript/server.mjs")], {}, 5),
    }
    peers = [("rmcp, HTTP", 1.5), ("TypeScript, HTTP", 0.2)]
    return Group(runs, [Target("µs a read", "guarded, HTTP", *peer) for peer in peers])


def many_tools() -> Group:
    runs = {"200 tools": [program("local200")], "rmcp, 200 tools": [program("peer200")]}
    limits = {"ms to a first result": 1, "ms a list": 1.5, "MiB at most": 2}
    targets = [Target(figure, "200 tools", "rmcp, 200 tools", limit) for figure, limit in limits.items()]
    return Group({name: partial(start_and_list, command) for name, command in runs.items()}, targets)


def growth() -> Group:
    """The same cost is one within the 30% that two runs of one program can differ by."""
    command = [program("shared1"), "serve"]
    runs = {
        "1,000 tools": partial(read, [program("local1000")]),
        "1 tool": partial(read, [program("local1")]),
        "a million rows": partial(shared, command, 1_000_000),
        "an empty ledger": partial(shared, command, 0),
    }
    ledgers = [Target(figure, "a million rows", "an empty ledger", 1.3) for figure in ["µs a read", "µs a write"]]
    return Group(runs, [Target("µs a read", "1,000 tools", "1 tool", 1.3), *ledgers])
