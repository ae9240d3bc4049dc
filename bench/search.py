"""What a search of 10,000 tools costs, beside a plain read of the same server."""

import json
import random

from figures import Figures, Group, Target
from stdio import Json, Server
from workspace import CODEGEN, HOME, write

VERBS = ["list", "get", "create", "update", "cancel", "approve", "export", "archive", "send", "count"]
STEMS = ["order", "ticket", "invoice", "parcel", "member", "device", "report", "meeting", "asset", "claim"]
NOUNS = [stem + ending for stem in STEMS for ending in ["", *"bcfghjkmp"]]
FOLDER = HOME / "search"


def spec() -> Json:
    """Each verb is in a tenth of the names, and three words are in every description."""
    chance = random.Random(1)
    tools = {
        f"{verb}_{noun}_{number}": {
            "description": f"Lets a person {verb} the {noun} of a customer's account, with its {' and '.join(chance.sample(NOUNS, 4))}.",
            "effect": "read",
            "input": {f"{other}_id": {"type": "string", "optional": True} for other in chance.sample(NOUNS, 3)},
        }
        for verb in VERBS
        for noun in NOUNS
        for number in range(10)
    }
    return {"spec": 1, "server": {"name": "large", "search": True}, "tools": tools}


def searching() -> Group:
    write(FOLDER / "large.yaml", json.dumps(spec(), indent=0))
    queries = [f"Please {verb} the latest {noun} on this customer's account" for verb in VERBS for noun in NOUNS[:30]]
    searches: list[Json] = [{"name": "search_tools", "arguments": {"query": query}} for query in queries]
    reads: list[Json] = [{"name": "list_order_0", "arguments": {}}] * 1000

    def cost(calls: list[Json]) -> float:
        with Server([CODEGEN, "--specs", str(FOLDER), "mock"]) as server:
            server.run("tools/call", calls[:5], 1)
            return server.run("tools/call", calls, 1)[0] * 1e6

    def allowed() -> Figures:
        return {"µs a search": max(10 * cost(reads), 2000)}

    runs = {"10,000 tools": lambda: {"µs a search": cost(searches)}, "10 reads or 2 ms": allowed}
    return Group(runs, [Target("µs a search", "10,000 tools", "10 reads or 2 ms", 1)])
