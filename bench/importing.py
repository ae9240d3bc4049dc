"""What it takes to update and to serve an imported API, by its size."""

import json
import subprocess
import tempfile
import time
from functools import partial
from pathlib import Path

from figures import Figures, Group, Target
from stdio import Json, Server
from workspace import CODEGEN, HOME

UPDATE = "s, `import --update`"
START = "s, `serve` until its first list"
MEMORY = "MiB, `serve` at most"


def document(operations: int, fields: int) -> str:
    """Each kind of record can be listed, made, read and deleted, and holds a record of the first kind."""
    paths: Json = {}
    schemas: Json = {}
    for name in (f"thing{number}" for number in range(operations // 4)):
        text = {f"field_{it}": {"type": "string", "description": f"Field {it} of a {name}."} for it in range(fields)}
        owner = {"owner": {"$ref": "#/components/schemas/thing0"}} if schemas else {}
        schemas[name] = {"type": "object", "properties": {"id": {"type": "integer"}} | text | owner}
        record = {"$ref": f"#/components/schemas/{name}"}
        one, many = ({"content": {"application/json": {"schema": it}}} for it in [record, {"type": "array", "items": record}])

        def operation(verb: str, answer: Json, name: str = name) -> Json:
            responses = {"200": {"description": "Done."} | answer}
            return {"operationId": f"{verb}_{name}", "summary": f"Does {verb} a {name}.", "responses": responses}

        page = [{"name": "page", "in": "query", "schema": {"type": "integer"}}]
        key = [{"name": "id", "in": "path", "required": True, "schema": {"type": "integer"}}]
        listing, making = operation("list", many) | {"parameters": page}, operation("create", one) | {"requestBody": one}
        paths[f"/{name}"] = {"get": listing, "post": making}
        paths[f"/{name}/{{id}}"] = {"parameters": key, "get": operation("get", one), "delete": operation("delete", {})}
    head = {"openapi": "3.1.0", "info": {"title": "Things", "version": "1"}, "servers": [{"url": "http://127.0.0.1:9"}]}
    return json.dumps(head | {"paths": paths, "components": {"schemas": schemas}})


def measure(operations: int) -> Figures:
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        source, command = Path(folder, "api.json"), [CODEGEN, "--specs", f"{folder}/specs"]
        importing = [*command, "import", str(source), "--name", "things"]
        source.write_text(document(operations, 20))
        subprocess.run([*importing, "--all"], check=True, capture_output=True)
        source.write_text(document(operations, 21))
        began = time.perf_counter()
        subprocess.run([*importing, "--update"], check=True, capture_output=True)
        updated = time.perf_counter()
        with Server([*command, "serve", "--allow-unreviewed"], MCP_LEDGER=f"{folder}/ledger.sqlite3") as server:
            server.request("tools/list", {})
            return {UPDATE: updated - began, START: time.perf_counter() - updated, MEMORY: server.mib("VmHWM")}


def importing() -> Group:
    runs = {"1,000 operations": partial(measure, 1000), "100": partial(measure, 100)}
    return Group(runs, [Target(figure, "1,000 operations", "100") for figure in [UPDATE, START, MEMORY]])
