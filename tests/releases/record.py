"""Has a release's own programs fill ledgers, and dumps them into the folder of that release.

Usage: tests/with/postgres faketime 2090-01-01 python3 tests/releases/record.py COMMIT FOLDER_OF_PROGRAMS
The programs are that release's `booking`, and where it has them `mcp-codegen` and `test-upstream`. Their clock is set
ahead so that nothing in a dump has expired when a test opens it.
"""

import json
import os
import re
import shutil
import sqlite3
import subprocess
import sys
import tempfile
from pathlib import Path

OUT = Path(__file__).parent / sys.argv[1]
PROGRAMS = Path(sys.argv[2]).resolve()
CLOCK = {name: value for name, value in os.environ.items() if name.startswith(("FAKETIME", "LD_PRELOAD"))}
TASKS = {"extensions": {"io.modelcontextprotocol/tasks": {}}}


class Program:
    def __init__(self, command, **variables):
        self.command = [str(word) for word in command]
        self.options = {"env": {**CLOCK, "FAKETIME_DONT_FAKE_MONOTONIC": "1", "MCP_OPERATOR": "ada", **variables}}
        self.options |= {"cwd": "/", "text": True}

    def run(self, *arguments):
        return subprocess.check_output([*self.command, *arguments], **self.options).strip()

    def json(self, *arguments):
        return json.loads(self.run(*arguments))

    def newest_action(self, tool):
        return [action["id"] for action in self.json("pending", "list") if action["tool"] == tool][-1]

    def serve(self, *arguments):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return Client(subprocess.Popen([*self.command, *arguments], **pipes, **self.options))


class Client:
    def __init__(self, process):
        self.process, self.sent = process, 0

    def request(self, method, parameters, capabilities=None):
        meta = {"protocolVersion": "2026-07-28", "clientCapabilities": capabilities or {}}
        parameters["_meta"] = {f"io.modelcontextprotocol/{key}": value for key, value in meta.items()}
        self.sent += 1
        request = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": parameters}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(self.process.stdout.readline())["result"]

    def call(self, tool, outcome="ok", **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})["structuredContent"]
        assert result.get("error", {"code": "ok"})["code"] == outcome, result
        return result

    def preview(self, tool, **arguments):
        preview = self.call(tool, **arguments)
        return {key: preview[key] for key in ["confirm_token", "confirm_summary"]}

    def kill(self):
        self.process.kill()
        self.process.wait()


def booking(url):
    token = Program([PROGRAMS / "booking"], DATABASE_URL=url).json("demo")["acme"]
    program = Program([PROGRAMS / "booking"], DATABASE_URL=url, MCP_TOKEN=token)
    flags = {
        "reader": "--tenant acme --effects read --label Reports",
        "narrow": "--tenant acme --toolsets default --permissions operations",
        "revoked": "--tenant acme",
        "stopped": "--tenant globex",
    }
    kept = {name: program.run("token", "create", "--person", "owner", *it.split()) for name, it in flags.items()}
    program.run("token", "revoke", kept["revoked"])
    program.run("switch", "off", "--tenant", "globex", "--reason", "Unpaid")

    agent = program.serve("serve")
    customer, technician, first = [
        agent.call(tool)["items"][0]["handle"] for tool in ["find_customers", "find_technicians", "find_bookings"]
    ]
    drafts = [
        {"customer": customer, "starts": f"{year}-01-07T10:00[Europe/Berlin]", "price": "120.00 EUR"}
        for year in [2100, 2101]
    ]
    kept["created"] = agent.call("create_booking", **drafts[0], idempotency_key="first")
    agent.call("create_booking", **drafts[1])
    kept["cursor"] = agent.call("find_bookings", limit=1)["next_cursor"]
    kept["rejected"] = agent.preview("page_technician", technician=technician, message="Rejected")
    program.run("pending", "reject", program.newest_action("page_technician"))
    kept["used"] = agent.preview("page_technician", technician=technician, message="Used")
    agent.call("confirm_action", **kept["used"])
    kept["waiting"] = agent.preview("page_technician", technician=technician, message="Rejected")
    kept["open"] = agent.preview("cancel_booking", booking=first, reason="The van broke down.")
    kept["changes"] = len(agent.call("list_recent_changes")["items"])
    agent.kill()
    listings = ["token list", "switch status", "pending list", "audit", "outbox"]
    return {"token": token, **kept, "printed": {it: program.json(*it.split()) for it in listings}}


def import_post(specs):
    """The tool `mail` has all that a pin is made of."""
    address = {"type": "object", "properties": {"city": {"type": "string"}, "next": {"$ref": "#/$defs/Address"}}}
    fields = {"to": {"$ref": "#/$defs/Address"}, "text": {"type": "string"}}
    schema = {"type": "object", "properties": fields, "required": ["to"], "$defs": {"Address": address}}
    schema["dependentRequired"] = {"text": ["to"]}
    shutil.rmtree(specs, ignore_errors=True)
    specs.mkdir(parents=True)
    (specs.parent / "upstream.json").write_text(json.dumps({"mail": {"inputSchema": schema}}) + "\n")
    importer = Program([PROGRAMS / "mcp-codegen", "--specs", specs], PATH=PROGRAMS, TOOLS=specs.parent / "upstream.json")
    reviewed = {
        "echo": "effect: read\n    task: true",
        "send": "effect: silent_write",
        "send_and_quit": "effect: silent_write",
        "mail": "effect: notify\n    approval: operator",
        "send_and_fail": "effect: notify",
    }
    importer.run("import", "--name", "post", "--operation", ",".join(reviewed), "--", "test-upstream")
    text = (specs / "post/tools.yaml").read_text()
    for name, decision in reviewed.items():
        text = re.sub(rf"(?s)(  {name}:\n.*?)effect: \w+\n    unreviewed: true", rf"\1{decision}", text, count=1)
    (specs / "post/tools.yaml").write_text(text)
    (specs / "spec.schema.json").unlink(missing_ok=True)


def post(folder, **ledger):
    """Each `HOME` is an instance of its own on the default ledger."""
    specs = shutil.copytree(OUT / "specs", folder / "specs")
    server = specs / "post/server.yaml"
    upstream = f'["/usr/bin/env", "TOOLS={OUT.resolve()}/upstream.json", "{PROGRAMS}/test-upstream"]'
    server.write_text(server.read_text().replace("[test-upstream]", upstream))
    command, kept = [PROGRAMS / "mcp-codegen", "--specs", specs, "serve"], {}
    for home in ["first", "second"]:
        named = {"MCP_INSTANCE": home} if ledger else {}
        program = Program(command, XDG_DATA_HOME=folder, HOME=f"/home/{home}", **ledger, **named)
        agent = program.serve()
        agent.call("send", text=home, idempotency_key="one")
        agent.call("send_and_quit", "outcome_unknown", text=home)
        task = agent.request("tools/call", {"name": "echo", "arguments": {"text": home}}, TASKS)["taskId"]
        while agent.request("tasks/get", {"taskId": task}, TASKS)["status"] == "working":
            subprocess.run(["sleep", "0.1"], check=True)
        approved = agent.preview("mail", to={"city": home})
        program.run("pending", "approve", program.newest_action("mail"))
        kept[home] = {"task": task, "approved": approved}
    agent.preview("mail", to={"city": "Waiting"})
    agent.kill()
    program.run("token", "asking", "off", program.json("audit", "--tool", "send")[0]["connection"])
    kept["waiting"] = program.newest_action("mail")
    kept["key"] = program.run("console", "key", "create", "--person", "sam")
    listings = ["console key list", "pending list", "audit"]
    return {**kept, "printed": {it: program.json(*it.split()) for it in listings}}


def dump_sqlite(file):
    return "\n".join(sqlite3.connect(file).iterdump())


def new_postgres(name):
    subprocess.run(["psql", "--quiet", os.environ["MCP_TEST_POSTGRES"], "-c", f"CREATE DATABASE {name}"], check=True)
    return os.environ["MCP_TEST_POSTGRES"].removesuffix("postgres") + name


def dump_postgres(url):
    """Without its schema's name and the session's settings, so that it loads into any schema."""
    dump = subprocess.check_output(["pg_dump", "--inserts", "--no-owner", url], text=True).replace("public.", "")
    lines = dump.splitlines()
    return "\n".join(it for it in lines if it and not it.startswith(("--", "SET ", "\\", "SELECT pg_catalog.set_config")))


def save(name, kept, dump):
    (OUT / f"{name}.json").write_text(json.dumps(kept, indent=1) + "\n")
    (OUT / f"{name}.sql").write_text(dump + "\n")


def main(folder):
    OUT.mkdir(exist_ok=True)
    save("booking.sqlite", booking(f"sqlite://{folder}/booking.db"), dump_sqlite(folder / "booking.db"))
    url = new_postgres("booking")
    save("booking.postgres", booking(url), dump_postgres(url))
    if (PROGRAMS / "mcp-codegen").exists():
        import_post(OUT.resolve() / "specs")
        save("post.sqlite", post(folder / "a"), dump_sqlite(folder / "a/mcp-runtime/post.sqlite3"))
        url = new_postgres("post")
        save("post.postgres", post(folder / "b", MCP_LEDGER=url), dump_postgres(url))


with tempfile.TemporaryDirectory() as temporary:
    main(Path(temporary))
