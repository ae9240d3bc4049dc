"""What a model reads to find a booking, cancel it and confirm: from the release, and from its spec with `lean: true`."""

import json
import re
import shutil
import subprocess
import tempfile
from functools import partial

from figures import Figures, Group, Target
from stdio import Json, Server
from workspace import CODEGEN, HERE, HOME, cargo

RELEASED = "e4c73c5"
WHOLE = "tokens to find, cancel and confirm"
WITHOUT_OUTPUTS = "the same, where a host hides `outputSchema`"
COUNT = "console.log(require('gpt-tokenizer/encoding/o200k_base').countTokens(require('fs').readFileSync(0, 'utf8')))"


def count(text: str) -> float:
    return float(subprocess.check_output(["node", "-e", COUNT], input=text, text=True, cwd=HOME / "typescript"))


def of_list(tools: list[Json]) -> float:
    return count(json.dumps(tools, separators=(",", ":"), ensure_ascii=False))


def booking(name: str, is_lean: bool) -> str:
    """Builds the release's `booking`: as it was, or on today's crates with the key."""
    folder = HOME / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    archive = subprocess.check_output(["git", "archive", RELEASED], cwd=HERE.parent)
    subprocess.run(["tar", "--extract"], input=archive, cwd=folder, check=True)
    if is_lean:
        manifest, spec = folder / "Cargo.toml", folder / "specs/booking/server.yaml"
        text = re.sub(r'"mcp-[a-z]+", ', "", manifest.read_text())
        own = rf"\1.path = '{HERE.parent}/\1'"
        manifest.write_text(re.sub(r"^(mcp-[a-z]+) = \{ path = .*", own, text, flags=re.MULTILINE))
        spec.write_text(spec.read_text().replace("\nserver:\n", "\nserver:\n  lean: true\n"))
        subprocess.run([CODEGEN], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    cargo("build", "--manifest-path", str(folder / "examples/booking/Cargo.toml"))
    return str(shutil.copy(HOME / "target/debug/booking", folder))


def conversation(program: str) -> Figures:
    """A model reads each result once, as its text."""
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        variables = {"DATABASE_URL": f"sqlite://{folder}/booking.db"}
        token = json.loads(subprocess.check_output([program, "demo"], env=variables))["acme"]
        with Server([program, "serve"], "pipes", MCP_TOKEN=token, **variables) as server:
            texts: list[str] = []

            def call(tool: str, arguments: Json) -> Json:
                texts.append(server.request("tools/call", {"name": tool, "arguments": arguments})["content"][0]["text"])
                result: Json = json.loads(texts[-1])
                return result

            tools = server.request("tools/list", {})["tools"]
            found = call("find_bookings", {})["items"][0]["handle"]
            preview = call("cancel_booking", {"booking": found, "reason": "The technician is ill."})
            call("confirm_action", {key: preview[key] for key in ["confirm_token", "confirm_summary"]})
    results = sum(map(count, texts))
    shown = [{key: value for key, value in tool.items() if key != "outputSchema"} for tool in tools]
    return {WHOLE: of_list(tools) + results, WITHOUT_OUTPUTS: of_list(shown) + results}


def cancelling() -> Group:
    programs = {"lean": booking("lean", is_lean=True), "the release": booking("released", is_lean=False)}
    targets = [Target(WHOLE, "lean", "the release", 0.7), Target(WITHOUT_OUTPUTS, "lean", "the release")]
    return Group({name: partial(conversation, it) for name, it in programs.items()}, targets, is_slow=True)
