"""A server on stdio, spoken to in raw JSON-RPC. Any reply but a success stops the run."""

import json
import os
import subprocess
import time
from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any, Self

Json = dict[str, Any]

CLIENT = {"name": "bench", "version": "1"}
STATELESS = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientInfo": CLIENT,
    "io.modelcontextprotocol/clientCapabilities": {},
}
ENVIRONMENT = {**os.environ, "MCP_RATE_LIMITS": "reads=1000000000,writes=1000000000,previews=1000000000"}


def cpu_seconds(process: int) -> float:
    """User and system time of all its threads. The clock's id is what clock_getcpuclockid(3) gives."""
    return time.clock_gettime((~process << 3) | 2)


class Server:
    def __init__(self, command: list[str], **variables: str) -> None:
        (its_input, requests), (replies, its_output) = os.pipe(), os.pipe()
        self.process = subprocess.Popen(command, stdin=its_input, stdout=its_output, env=ENVIRONMENT | variables)
        os.close(its_input)
        os.close(its_output)
        self.requests: IO[bytes] = os.fdopen(requests, "wb")
        self.replies: IO[bytes] = os.fdopen(replies, "rb")
        self.sent = 0

    def __enter__(self) -> Self:
        self.request("initialize", {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": CLIENT})
        self.requests.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()
        self.requests.close()
        self.replies.close()

    def send(self, method: str, parameters: Json) -> None:
        self.sent += 1
        request = {"jsonrpc": "2.0", "id": self.sent, "method": method, "params": parameters}
        self.requests.write(json.dumps(request).encode() + b"\n")
        self.requests.flush()

    def receive(self) -> Json:
        line = self.replies.readline()
        result: Json | None = json.loads(line).get("result")
        if result is None or result.get("isError") or result.get("structuredContent", {}).get("replayed"):
            raise RuntimeError(f"{self.process.args!r} answered {line[:500]!r}")
        return result

    def request(self, method: str, parameters: Json) -> Json:
        self.send(method, parameters)
        return self.receive()

    def run(self, method: str, calls: Iterable[Json], in_flight: int) -> tuple[float, float]:
        """CPU seconds and wall seconds a call. So few are in flight that no write to the server blocks."""
        cpu, began, count = cpu_seconds(self.process.pid), time.perf_counter(), 0
        for count, parameters in enumerate(calls, 1):
            self.send(method, parameters)
            if count >= in_flight:
                self.receive()
        for _ in range(min(count, in_flight - 1)):
            self.receive()
        return (cpu_seconds(self.process.pid) - cpu) / count, (time.perf_counter() - began) / count

    def mib(self, kind: str) -> float:
        """`kind` is a line of the process's status, such as `VmHWM` for its peak."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split(f"{kind}:")[1].split()[0]) / 1024
