"""The official Python client against `booking serve`. Usage: python booking.py PATH_TO_BOOKING"""

import asyncio
import contextlib
import itertools
import json
import subprocess
import sys
import tempfile

from mcp import Client, StdioServerParameters, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client


@contextlib.contextmanager
def stdio(command, env, token):
    yield StdioServerParameters(command=command, args=["serve"], env=env | {"MCP_TOKEN": token})


@contextlib.contextmanager
def http(command, env, token):
    arguments = [command, "serve", "--log", "warn", "--http", "0"]
    with subprocess.Popen(arguments, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = server.stderr.readline().split()[1]
            yield streamable_http_client(url, http_client=create_mcp_http_client({"authorization": f"Bearer {token}"}))
        finally:
            server.terminate()


async def say_yes(_context, _question):
    return types.ElicitResult(action="accept", content={"approve": True})


async def check(server, run, mode, version):
    async with Client(server, mode=mode, elicitation_callback=say_yes) as client:

        async def call(tool, arguments, is_error=False):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == is_error, result.content[0].text
            return result.structured_content

        assert client.protocol_version == version
        assert len((await client.list_tools()).tools) == 16

        customer = (await call("find_customers", {}))["items"][0]["handle"]
        draft = {"customer": customer, "starts": "2100-01-07T10:00[Europe/Berlin]", "price": "120.00 EUR"}
        booking = (await call("create_booking", draft))["booking"]
        error = (await call("create_booking", draft | {"price": "1.005 EUR"}, is_error=True))["error"]
        assert (error["code"], error["details"]["faults"][0]["path"]) == ("invalid_arguments", "price")

        preview = await call("cancel_booking", {"booking": booking["handle"], "reason": "The van broke down."})
        assert run("outbox") == []
        done = await call("confirm_action", preview["next_step"]["arguments"])
        assert done["result"]["booking"]["status"] == "cancelled"
        assert [email["body"] for email in run("outbox")] == [preview["content"]["body"]]


def main(command, transport, mode, version):
    with tempfile.TemporaryDirectory() as folder:
        env = {"DATABASE_URL": f"sqlite://{folder}/booking.db"}

        def run(action):
            return json.loads(subprocess.check_output([command, action], env=env))

        with transport(command, env, run("demo")["acme"]) as server:
            asyncio.run(check(server, run, mode, version))
    print(f"ok: mcp, {version}, {transport.__name__}")


for transport, era in itertools.product([stdio, http], [("legacy", "2025-11-25"), ("auto", "2026-07-28")]):
    main(sys.argv[1], transport, *era)
