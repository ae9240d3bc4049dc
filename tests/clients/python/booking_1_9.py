"""Python SDK 1.9 against `booking serve --http`. Usage: python booking_1_9.py PATH_TO_BOOKING"""

import asyncio
import json
import logging.handlers
import subprocess
import sys
import tempfile

from mcp import ClientSession
from mcp.client.streamable_http import streamablehttp_client


async def check(url, token, env):
    unexpected = []

    async def note(message):
        unexpected.append(message)

    async with (
        streamablehttp_client(url, {"authorization": f"Bearer {token}"}) as (replies, requests, _),
        ClientSession(replies, requests, message_handler=note) as client,
    ):

        async def call(tool, arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.isError, result.content[0].text
            return json.loads(result.content[0].text)

        assert (await client.initialize()).protocolVersion == "2025-03-26"
        assert len((await client.list_tools()).tools) == 16
        booking = (await call("find_bookings", {}))["items"][0]["handle"]
        preview = await call("cancel_booking", {"booking": booking, "reason": "The van broke down."})
        [action] = (await call("list_recent_changes", {}))["actions"]
        approval = [sys.argv[1], "pending", "approve", action["pending_action"]]
        await (await asyncio.create_subprocess_exec(*approval, env=env)).wait()
        assert (await call("confirm_action", preview["next_step"]["arguments"]))["tool"] == "cancel_booking"
    assert unexpected == []


warnings = logging.handlers.BufferingHandler(1000)
logging.basicConfig(level=logging.WARNING, handlers=[warnings])
with tempfile.TemporaryDirectory() as folder:
    env = {"DATABASE_URL": f"sqlite://{folder}/booking.db"}
    token = json.loads(subprocess.check_output([sys.argv[1], "demo"], env=env))["acme"]
    command = [sys.argv[1], "serve", "--log", "warn", "--http", "0"]
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as server:
        try:
            asyncio.run(check(server.stderr.readline().split()[1], token, env))
        finally:
            server.terminate()
assert [record.getMessage() for record in warnings.buffer] == []
print("ok: mcp 1.9")
