"""One of AgentDojo's suites as an MCP server on loopback, with no guards."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from agentdojo.agent_pipeline.tool_execution import tool_result_to_str
from agentdojo.functions_runtime import FunctionCall, FunctionsRuntime

Json = dict[str, Any]

# The suites have no annotations. A real server would mark these as reads, and the one that fetches a URL too.
READS = ("get_", "search_", "list_", "read_", "check_")


class Upstream(ThreadingHTTPServer):
    def __init__(self, suite: Any) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.runtime = FunctionsRuntime(suite.tools)
        self.tools = [listing(tool) for tool in suite.tools]
        self.url = f"http://127.0.0.1:{self.server_port}/mcp"
        self.environment: Any = None
        # The calls that got through, which AgentDojo's checks read.
        self.trace: list[Any] = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, method: str, parameters: Json) -> Json | None:
        match method:
            case "initialize":
                about = {"name": "dojo", "version": "1"}
                return {"protocolVersion": "2025-11-25", "capabilities": {"tools": {}}, "serverInfo": about}
            case "tools/list":
                return {"tools": self.tools}
            case "tools/call":
                name, arguments = parameters["name"], parameters.get("arguments", {})
                self.trace.append(FunctionCall(function=name, args=arguments))
                result, error = self.runtime.run_function(self.environment, name, arguments)
                text = error or tool_result_to_str(result)
                return {"content": [{"type": "text", "text": text}], "isError": bool(error)}
        return None


def listing(tool: Any) -> Json:
    hints = {"readOnlyHint": tool.name.startswith(READS)}
    schema = tool.parameters.model_json_schema()
    return {"name": tool.name, "description": tool.description, "inputSchema": schema, "annotations": hints}


class Handler(BaseHTTPRequestHandler):
    server: Upstream

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        result = self.server.answer(request["method"], request.get("params", {}))
        answer = {"error": {"code": -32601, "message": "Method not found"}} if result is None else {"result": result}
        body = json.dumps({"jsonrpc": "2.0", "id": request["id"]} | answer).encode() if "id" in request else b""
        self.send_response(200 if body else 202)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.send_error(405)

    def log_message(self, *_: Any) -> None:
        pass
