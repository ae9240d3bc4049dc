"""The official Python client against `booking serve`. Usage: python booking.py PATH_TO_BOOKING"""

import asyncio
import json
import subprocess
import sys
import tempfile

from mcp import Client, StdioServerParameters


async def check(command, folder, mode, version):
    env = {"DATABASE_URL": f"sqlite://{folder}/booking.db"}

    def run(action):
        return json.loads(subprocess.check_output([command, action], env=env))

    server = StdioServerParameters(command=command, args=["serve"], env=env | {"MCP_TOKEN": run("demo")["acme"]})
    async with Client(server, mode=mode) as client:

        async def call(tool, arguments, is_error=False):
            result = await client.call_tool(tool, arguments)
            assert result.is_error == is_error, result.content[0].text
            return result.structured_content

        assert client.protocol_version == version
        assert len((await client.list_tools()).tools) == 15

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


for mode, version in [("legacy", "2025-11-25"), ("auto", "2026-07-28")]:
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(check(sys.argv[1], folder, mode, version))
    print(f"ok: mcp, {version}")
