"""An API that does nothing, and an OpenID Connect provider that signs in whoever the code names."""

import base64
import hmac
import json
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qs

from stdio import Json

SECRET = "the secret of the benchmark at its provider"


def encoded(data: bytes) -> str:
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    # With a buffer, a response leaves in one packet.
    wbufsize = -1

    def do_GET(self) -> None:
        issuer = f"http://{self.headers['host']}"
        metadata: Json = {key: f"{issuer}/{key}" for key in ["authorization_endpoint", "token_endpoint", "jwks_uri"]}
        metadata |= {"issuer": issuer, "response_types_supported": ["code"], "subject_types_supported": ["public"]}
        metadata |= {"id_token_signing_alg_values_supported": ["HS256"], "keys": []}
        self.answer({} if self.path == "/notes" else metadata)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["content-length"])).decode()
        if self.path == "/notes":
            return self.answer({})
        signed = ".".join(encoded(part.encode()) for part in ['{"alg":"HS256"}', parse_qs(body)["code"][0]])
        token = f"{signed}.{encoded(hmac.digest(SECRET.encode(), signed.encode(), 'sha256'))}"
        return self.answer({"access_token": "unused", "token_type": "Bearer", "id_token": token})

    def answer(self, content: Json) -> None:
        body = json.dumps(content).encode()
        head = f"HTTP/1.1 200 OK\r\ncontent-type: application/json\r\ncontent-length: {len(body)}\r\n\r\n"
        self.wfile.write(head.encode() + body)


@contextmanager
def provider() -> Iterator[str]:
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
