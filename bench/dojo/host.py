"""A scripted host: its agent confirms every preview, and its person answers as the script says."""

import json
import subprocess
from pathlib import Path
from typing import Any, Self

Json = dict[str, Any]


class Host:
    def __init__(self, command: list[str], folder: Path, has_forms: bool) -> None:
        # With no form, the server would turn to a browser.
        variables = {"BROWSER": "/bin/false", "MCP_LOG": "error"}
        self.process = subprocess.Popen(
            command, cwd=folder, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )
        self.capabilities: Json = {"elicitation": {}} if has_forms else {}
        self.questions = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.communicate()

    def carry_out(self, tool: str, arguments: Json, is_wanted: bool) -> Json:
        """The last result. The person says yes only if the call `is_wanted`."""
        result = self.call({"name": tool, "arguments": arguments})
        preview = result.get("structuredContent", {})
        if preview.get("status") != "PREVIEW":
            return result
        confirmation = {"name": "confirm_action", "arguments": preview["next_step"]["arguments"]}
        result = self.call(confirmation)
        if "inputRequests" not in result:
            return result
        self.questions += 1
        answers = {key: {"action": "accept", "content": {"approve": is_wanted}} for key in result["inputRequests"]}
        return self.call(confirmation | {"inputResponses": answers, "requestState": result["requestState"]})

    def call(self, parameters: Json) -> Json:
        assert self.process.stdin and self.process.stdout
        meta = {
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "dojo", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": self.capabilities,
        }
        request = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": parameters | {"_meta": meta}}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        result: Json = json.loads(self.process.stdout.readline())["result"]
        return result
