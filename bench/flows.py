"""What a team's `serve` takes for each kind of call, and for signing in, on small and on large inputs."""

import hashlib
import json
import re
import shutil
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import parse_qs, urlencode, urlsplit

from figures import Figures, Group, Target
from ports import free_port, wait_for
from provider import SECRET, encoded, provider
from stdio import ENVIRONMENT, Json, Server
from workspace import CODEGEN, HERE, HOME

WRITE = "ms, a bound write"
TWO_STEPS = "ms, a preview and its confirmation"
ROUTINE = "ms, a routine call with its budget"
READ = "ms, a read with a personal key"
SIGN_IN = "ms, signing in and getting a token"

VERIFIER, BACK = "v" * 43, "http://127.0.0.1/back"
FILL = """
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows)
INSERT INTO mcp_members (server, tenant, person, roles, subject) SELECT 'team', 'default', 'p' || i, '["member"]', i FROM n;
INSERT INTO mcp_accounts SELECT person, server, tenant, person, 'own', '', (SELECT sealed FROM mcp_accounts), 0, 0
FROM mcp_members WHERE person <> 'ann';
INSERT INTO mcp_spending (operation, measure, server, tenant, tool, amount, at)
SELECT person, measure, 'team', 'default', 'nudge', 1, :now FROM mcp_members, (SELECT measure FROM mcp_spending LIMIT 1)
"""


def milliseconds(action: Callable[[int], object], times: int) -> float:
    action(0)
    began = time.perf_counter()
    for number in range(1, times + 1):
        action(number)
    return (time.perf_counter() - began) / times * 1e3


class Browser:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection("127.0.0.1", port)
        self.cookies: list[str] = []

    def visit(self, page: str, status: int, form: Json | None = None) -> str:
        """Where it is sent next, or else the page."""
        body, headers = form and urlencode(form).encode(), {"cookie": "; ".join(self.cookies)}
        self.connection.request("POST" if form else "GET", f"/console{page}", body or None, headers)
        response = self.connection.getresponse()
        text = response.read().decode()
        if response.status != status:
            raise RuntimeError(f"{page} answered {response.status}: {text}")
        self.cookies += [cookie.split(";")[0] for cookie in response.headers.get_all("set-cookie", [])]
        return response.headers.get("location", text)

    def submit(self, shown: str, page: str, form: Json) -> str:
        token = re.findall(r'name="form_token" value="(.*?)"', self.visit(shown, 200))[0]
        return self.visit(page, 303, form | {"form_token": token})


def parameter(url: str, name: str) -> str:
    return parse_qs(urlsplit(url).query)[name][0]


def sign_in(port: int, issuer: str) -> Browser:
    browser, now = Browser(port), int(time.time())
    away = browser.visit("/oauth/sign-in", 303)
    claims = {"iss": issuer, "aud": "team", "sub": "ann", "iat": now, "exp": now + 60, "nonce": parameter(away, "nonce")}
    browser.visit("/oauth/callback?" + urlencode({"state": parameter(away, "state"), "code": json.dumps(claims)}), 303)
    request = {"response_type": "code", "client_id": "host", "code_challenge_method": "S256"}
    page = "/oauth/authorize?" + urlencode(request | {"code_challenge": encoded(hashlib.sha256(VERIFIER.encode()).digest())})
    code = parameter(browser.submit(page, page, {"decision": "allow"}), "code")
    form = {"grant_type": "authorization_code", "client_id": "host", "code": code, "code_verifier": VERIFIER}
    browser.visit("/oauth/token", 200, form)
    return browser


def measure(text_bytes: int, rows: int) -> Figures:
    with tempfile.TemporaryDirectory(dir=HOME) as folder, provider() as url:
        shutil.copy(HERE / "servers/team.yaml", folder)
        serve, port, ledger = [CODEGEN, "--specs", folder, "serve"], free_port(), f"{folder}/ledger.sqlite3"
        variables = {"API_URL": url, "API_TOKEN": "of the benchmark", "MCP_LEDGER": ledger, "MCP_VAULT_KEY": "k" * 32}
        run = partial(subprocess.check_output, env=variables, stderr=subprocess.DEVNULL, text=True)
        run([*serve, "member", "add", "ann", "--role", "member"])
        token = run([*serve, "token", "create", "--tenant", "default", "--person", "ann"]).strip()
        flags = ["--http", str(port), "--public-url", f"http://127.0.0.1:{port}/mcp", "--known-clients", f"host={BACK}"]
        flags += ["--oidc-issuer", url, "--oidc-client-id", "team", "--oidc-client-secret", SECRET]
        flags += ["--oidc-person-claim", "sub"]
        console = subprocess.Popen(serve + flags, env=ENVIRONMENT | variables, stderr=subprocess.DEVNULL)
        try:
            wait_for(port)
            sign_in(port, url).submit("/accounts/own", "/accounts/own/connect", {"key": "the key of ann"})
            with Server(serve, MCP_TOKEN=token, **variables) as server:

                def call(tool: str, arguments: Json) -> Json:
                    content: Json = server.request("tools/call", {"name": tool, "arguments": arguments})
                    return dict(content["structuredContent"])

                def confirmed(tool: str, arguments: Json) -> Json:
                    return call("confirm_action", call(tool, arguments)["next_step"]["arguments"])

                confirmed("nudge", {"number": -1})
                with closing(sqlite3.connect(ledger)) as connection, connection:
                    for statement in FILL.split(";"):
                        connection.execute(statement, {"rows": rows, "now": int(time.time() * 1000)})
                text = "A line of text. " * (text_bytes // 16)
                return {
                    WRITE: milliseconds(lambda number: call("jot", {"text": f"{number} {text}"}), 100),
                    TWO_STEPS: milliseconds(lambda number: confirmed("send", {"text": f"{number} {text}"}), 100),
                    ROUTINE: milliseconds(lambda number: confirmed("nudge", {"number": number}), 100),
                    READ: milliseconds(lambda _: call("look_as_me", {}), 500),
                    SIGN_IN: milliseconds(lambda _: sign_in(port, url), 20),
                }
        finally:
            console.kill()
            console.wait()


def flows() -> Group:
    runs = {"large": partial(measure, 90_000, 20_000), "small": partial(measure, 100, 1)}
    return Group(runs, [Target(figure, "large", "small") for figure in [WRITE, TWO_STEPS, ROUTINE, READ, SIGN_IN]])
