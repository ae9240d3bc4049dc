"""What a model reads to find a booking, cancel it and confirm: with `lean: true` in its spec, and without."""

import json
import shutil
import subprocess
import tempfile
from functools import partial

from figures import Figures, Group, Target
from stdio import Json, Server
from workspace import CODEGEN, HERE, HOME, RELEASE, cargo

WHOLE = "tokens to find, cancel and confirm"
WITHOUT_OUTPUTS = "the same, where a host hides `outputSchema`"
COUNT = "console.log(require('gpt-tokenizer/encoding/o200k_base').countTokens(require('fs').readFileSync(0, 'utf8')))"


def count(text: str) -> float:
    return float(subprocess.check_output(["node", "-e", COUNT], input=text, text=True, cwd=HOME / "typescript"))


def of_list(tools: list[Json]) -> float:
    return count(json.dumps(tools, separators=(",", ":"), ensure_ascii=False))


def lean_booking() -> str:
    """Builds `booking` from a copy of the repository whose spec has the key."""
    folder = HOME / "lean"
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(HERE.parent, folder, ignore=shutil.ignore_patterns(".git", "target", "node_modules"))
    spec = folder / "specs/booking/server.yaml"
    spec.write_text(spec.read_text().replace("\nserver:\n", "\nserver:\n  lean: true\n"))
    subprocess.run([CODEGEN], cwd=folder, check=True, stdout=subprocess.DEVNULL)
    cargo("build", "--manifest-path", str(folder / "examples/booking/Cargo.toml"))
    return str(HOME / "target/debug/booking")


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
            [action] = json.loads(subprocess.check_output([program, "pending", "list"], env=variables))
            subprocess.check_output([program, "pending", "approve", action["id"]], env=variables)
            call("confirm_action", {key: preview[key] for key in ["confirm_token", "confirm_summary"]})
    results = sum(map(count, texts))
    shown = [{key: value for key, value in tool.items() if key != "outputSchema"} for tool in tools]
    return {WHOLE: of_list(tools) + results, WITHOUT_OUTPUTS: of_list(shown) + results}


def cancelling() -> Group:
    programs = {"lean": lean_booking(), "whole schemas": str(RELEASE / "booking")}
    targets = [Target(WHOLE, "lean", "whole schemas"), Target(WITHOUT_OUTPUTS, "lean", "whole schemas")]
    return Group({name: partial(conversation, it) for name, it in programs.items()}, targets, is_slow=True)
