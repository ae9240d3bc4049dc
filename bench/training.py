"""Serves specs as people do, so that a trace can show which of the command's code runs. It needs `openssl`.

It shares no spec or API with the benchmark, whose figures would otherwise hold for nothing else.
Usage: training.py PATH_TO_MCP_CODEGEN
"""

import http.client
import json
import secrets
import shutil
import ssl
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import chdir, closing, contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from ports import free_port, wait_for
from stdio import ENVIRONMENT, STATELESS, Channel, Json, Server

CHECKOUT = Path(__file__).resolve().parent.parent
# Documents in tests/cases/import.
IMPORTED = ["harbour", "nursery"]
TOKEN = f"mcp_{secrets.token_hex()}"

OWNER = {"login": "ada"}
RECORD = {
    "id": 1,
    "number": 1,
    "name": "shop",
    "full_name": "ada/shop",
    "description": "A shop.",
    "owner": OWNER,
    "user": OWNER,
    "repository": {"owner": "ada", "name": "shop"},
    "open_issues_count": 1,
    "title": "The kettle leaks",
    "body": "It drips from the spout.\nSeen twice, in Malmö.",
    "state": "open",
    "labels": [{"name": "bug"}],
    "comments": 1,
    "size": 5,
    "crew": ["Ada", "Grace"],
    "created_at": "2030-01-07T10:00:00Z",
}
RECORDS = [RECORD | {"id": number, "number": number} for number in range(1, 9)]
CERTIFICATE = """
[req]
prompt = no
distinguished_name = name
x509_extensions = extensions
[name]
CN = training
[extensions]
subjectAltName = IP:127.0.0.1
"""

Call = Callable[[str, Json], Json]


class Api(BaseHTTPRequestHandler):
    """Stands in for Gitea and for the imported API. One record has the fields of every kind."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        last = self.path.split("?")[0].rpartition("/")[2]
        lists = {"search": {"data": RECORDS}, "boats": {"boats": RECORDS}, "issues": RECORDS, "comments": RECORDS}
        body = json.dumps(lists.get(last, RECORD) if self.command == "GET" else RECORD).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Total-Count", str(len(RECORDS)))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_DELETE = answer

    def log_message(self, format: str, *args: object) -> None:
        """Keeps the build's log short."""


@contextmanager
def api(tls: ssl.SSLContext | None) -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Api) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


def certified() -> ssl.SSLContext:
    Path("openssl.cnf").write_text(CERTIFICATE)
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-config", "openssl.cnf"]
    subprocess.run(["openssl", *request, "-keyout", "key.pem", "-out", "cert.pem"], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    return tls


@contextmanager
def on_stdio(command: list[str], variables: dict[str, str], channel: Channel) -> Iterator[Call]:
    with Server(command, channel, **variables) as server:
        yield server.request
        # A trace is written as the program exits, and not if it is killed.
        server.requests.close()
        if server.process.wait(30):
            raise RuntimeError(f"{command} failed as it stopped")


def post(connection: http.client.HTTPConnection, method: str, parameters: Json) -> Json:
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json", "Mcp-Method": method}
    headers |= {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2026-07-28"}
    headers |= {"Mcp-Name": parameters["name"]} if "name" in parameters else {}
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters | {"_meta": STATELESS}}
    connection.request("POST", "/mcp", json.dumps(request), headers)
    reply = json.load(connection.getresponse())
    result: Json | None = reply.get("result")
    if result is None or result.get("isError"):
        raise RuntimeError(f"{parameters} was answered with {reply}")
    return result


@contextmanager
def on_http(command: list[str], variables: dict[str, str]) -> Iterator[Call]:
    port = free_port()
    environment = ENVIRONMENT | variables | {"MCP_TOKEN": TOKEN}
    with open("log", "w") as log:
        process = subprocess.Popen([*command, "--http", str(port)], env=environment, stderr=log)
    try:
        wait_for(port)
        with closing(http.client.HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
            yield partial(post, connection)
    finally:
        process.terminate()
        if process.wait(30):
            raise RuntimeError(f"{command} failed: {Path('log').read_text()[-500:]}")


def call(request: Call, tool: str, **arguments: object) -> Json:
    """Confirms a preview, too."""
    result: Json = request("tools/call", {"name": tool, "arguments": arguments})["structuredContent"]
    if "confirm_token" in result:
        return call(request, "confirm_action", **{key: result[key] for key in ["confirm_token", "confirm_summary"]})
    return result


def use_gitea(request: Call, text: str) -> None:
    repository = call(request, "search_repositories", text="shop")["items"][0]["handle"]
    cursor = call(request, "search_issues", repository=repository, limit=2)["next_cursor"]
    issue = call(request, "search_issues", repository=repository, cursor=cursor)["items"][0]["handle"]
    version = call(request, "get_issue", issue=issue)["issue"]["version"]
    call(request, "list_comments", issue=issue)
    call(request, "edit_issue", issue=issue, version=version, title=text)
    call(request, "attach_file", issue=issue, name=text, file="ZHJpcAo=")
    call(request, "comment_on_issue", issue=issue, text=text)


def use_harbour(request: Call, text: str) -> None:
    call(request, "find_boats")
    call(request, "add_boat", name=text)


def use_nursery(request: Call, text: str) -> None:
    call(request, "find_plants", ids=[1, 2], size={"min": 1})
    call(request, "edit_bed", bed="b1", name=text)


def serve(command: list[str], url: str) -> None:
    variables = {f"{name}_URL": url for name in ["GITEA", *map(str.upper, IMPORTED)]}
    variables |= {name.replace("_URL", "_TOKEN"): secrets.token_hex() for name in variables}
    variables |= {"SSL_CERT_FILE": "cert.pem", "MCP_LEDGER": "ledger.sqlite3"}
    servers: list[tuple[str, Callable[[Call, str], None], Channel | None]] = [
        ("harbour", use_harbour, "pipes"),
        ("nursery", use_nursery, "sockets"),
        ("gitea", use_gitea, "sockets"),
        ("gitea", use_gitea, None),
    ]
    for name, use, channel in servers:
        serving = [*command, "serve", name, "--allow-unreviewed"]
        with on_stdio(serving, variables, channel) if channel else on_http(serving, variables) as request:
            request("tools/list", {})
            use(request, secrets.token_hex(4))


def train(program: Path, tracer: list[str]) -> None:
    """`tracer` is the command that each server runs under."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in IMPORTED:
            document = CHECKOUT / f"tests/cases/import/{name}.yaml"
            subprocess.run([program, "import", document, "--name", name, "--all"], check=True, stdout=subprocess.DEVNULL)
        shutil.copy(CHECKOUT / "specs/gitea.yaml", "specs")
        for tls in [None, certified()]:
            with api(tls) as url:
                serve([*tracer, str(program)], url)


if __name__ == "__main__":
    train(Path(sys.argv[1]).resolve(), [])
