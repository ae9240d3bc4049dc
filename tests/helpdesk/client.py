"""The official Python client calls the helpdesk at /mcp while its REST routes answer.

Usage: python client.py PATH_TO_HELPDESK
"""

import asyncio
import base64
import json
import signal
import subprocess
import sys
import tempfile
import urllib.error
import urllib.request

from mcp import Client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared._httpx_utils import create_mcp_http_client


def rest(url, headers, body=None):
    data = body and json.dumps(body).encode()
    request = urllib.request.Request(url, data, {"content-type": "application/json"} | headers)
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
            return response.status, response.read()
    except urllib.error.HTTPError as refusal:
        return refusal.code, refusal.read()


async def say_yes(_context, _question):
    return types.ElicitResult(action="accept", content={"approve": True})


async def check(url, keys, mode):
    acme, globex = ({"x-api-key": key} for key in keys)
    transport = streamable_http_client(f"{url}/mcp", http_client=create_mcp_http_client(acme))
    async with Client(transport, mode=mode, elicitation_callback=say_yes) as client:

        async def call(tool, arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return result.structured_content

        # What an agent writes, the REST API shows, and only to the same workspace.
        customer = (await call("find_customers", {}))["items"][0]["handle"]
        new = {"customer": customer.upper(), "subject": "No toner", "message": "Help!", "due": "2100-01-07"}
        assert (await call("open_ticket", new))["ticket"]["handle"] == "t_1"
        status, body = rest(f"{url}/api/tickets/1", acme)
        assert (status, json.loads(body)["due"]) == (200, "2100-01-07")
        assert rest(f"{url}/api/tickets/1", globex)[0] == 404

        # And the other way round.
        second = {"customer": customer, "subject": "Paper jam", "message": "Again.", "priority": "Urgent"}
        assert rest(f"{url}/api/tickets", acme, second)[0] == 200
        page = await call("search_tickets", {"limit": 1})
        assert (len(page["items"]), page["total"]) == (1, 2)

        image = base64.b64encode(b"\x89PNG").decode()
        file = await call("attach_screenshot", {"ticket": "t_2", "name": "jam.png", "image": image})
        assert (file["attachment"]["handle"], file["attachment"]["size"]) == ("file_2:jam.png", 4)

        preview = await call("reply_to_customer", {"ticket": "t_2", "text": "Open the lid."})
        assert "grace@example.com" not in json.dumps(preview)
        await call("confirm_action", {key: preview[key] for key in ["confirm_token", "confirm_summary"]})
        report = json.loads(rest(f"{url}/api/report", acme)[1])["rows"]
        assert {row["priority"]: row["unanswered"] for row in report} == {"Normal": 1, "Urgent": 0}

    assert [rest(f"{url}{path}", {})[0] for path in ["/healthz", "/readyz", "/api/report"]] == [200, 200, 401]
    ping = {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert rest(f"{url}/mcp", {"cookie": f"x-api-key={keys[0]}"}, ping)[0] == 401


def main(program, mode):
    with tempfile.TemporaryDirectory() as folder:
        command = [program, "--data", folder]
        keys = [subprocess.check_output([*command, "demo", name], text=True).strip() for name in ["acme", "globex"]]
        with subprocess.Popen([*command, "serve", "0"], stdout=subprocess.PIPE, text=True) as server:
            try:
                asyncio.run(asyncio.wait_for(check(server.stdout.readline().strip(), keys, mode), 120))
                server.send_signal(signal.SIGINT)
                assert server.wait(timeout=30) == 0
            finally:
                server.kill()
    print(f"ok: /mcp beside /api, {mode}")


for era in ["legacy", "auto"]:
    main(sys.argv[1], era)
