"""What the compiler and the command line cost."""

import json
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from figures import Figures, Group, Target
from workspace import CODEGEN, HOME, PACKAGES, WORKSPACE, cargo, generate, template, write

INPUTS = HOME / "inputs"
FROM_SCRATCH = "s for `cargo check` from scratch"
AFTER_EDIT = "s for `cargo check` after a handler changes"
AFTER_CHANGE = "s to generate and `cargo check` after a tool changes"


def timed_cargo(*arguments: str, **variables: str) -> float:
    began = time.perf_counter()
    cargo(*arguments, **variables)
    return time.perf_counter() - began


@contextmanager
def edited(path: Path, old: str, new: str) -> Iterator[None]:
    text = path.read_text()
    if old not in text:
        raise RuntimeError(f"{path} has no {old!r}")
    path.write_text(text.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(text)


def check(package: str) -> Figures:
    """Libraries are built already; the generated crate is not. Compilation is incremental, as in an editor."""
    source, is_ours = WORKSPACE / package / "src/main.rs", PACKAGES[package].is_ours

    def timed() -> float:
        return timed_cargo("check", "--package", package, CARGO_INCREMENTAL="1")

    generate()
    timed()
    for own in [package, f"{package}-tools"] if is_ours else [package]:
        cargo("clean", "--package", own)
    figures = {FROM_SCRATCH: timed()}
    # The same change on each side: a tool's result gains a field, and its handler fills it in.
    in_spec = (WORKSPACE / f"specs/{package}.yaml", "nights: integer", "nights: integer, adults: integer")
    declared = in_spec if is_ours else (source, "nights: i64,", "nights: i64, adults: i64,")
    with edited(source, "id % 7", "id % 8"):
        figures[AFTER_EDIT] = timed()
        with edited(*declared), edited(source, "id % 8 + 1,", "id % 8 + 1, adults: 2,"):
            began = time.perf_counter()
            if is_ours:
                generate()
            timed()
            return figures | {AFTER_CHANGE: time.perf_counter() - began}


def compiling() -> Group:
    runs = {"200 tools": partial(check, "local200"), "rmcp's macros": partial(check, "peer200")}
    limits = {AFTER_CHANGE: 1, AFTER_EDIT: 0.3, FROM_SCRATCH: 0.6}
    return Group(runs, [Target(figure, "200 tools", "rmcp's macros", limit) for figure, limit in limits.items()])


def run(command: list[str], expected: int = 0) -> Figures:
    """GNU time reports the memory, since a child of this process would start out with all of ours."""
    shutil.rmtree(INPUTS / "generated", ignore_errors=True)
    began = time.perf_counter()
    done = subprocess.run(["time", "-qo", "usage", "-f", "%M", *command], cwd=INPUTS, capture_output=True, check=False)
    seconds = time.perf_counter() - began
    if done.returncode != expected:
        raise RuntimeError(f"{command} ended with {done.returncode}: {done.stderr[-500:]!r}")
    return {"s": seconds, "MiB": int((INPUTS / "usage").read_text()) / 1024}


def our_commands(tools: int) -> dict[str, partial[Figures]]:
    """Each tool has a description of its own, and the new spec breaks one."""
    pieces = template("local.yaml", tools).split("by status and text.")
    spec = (
        "".join(f"{piece}of hotel {number}, by status and text." for number, piece in enumerate(pieces[:-1]))
        + pieces[-1]
    )
    old, new = f"old{tools}", f"new{tools}"
    write(INPUTS / old / "local.yaml", spec)
    write(INPUTS / new / "local.yaml", spec.replace("maximum: 100", "maximum: 50", 1))
    return {
        f"generate, {tools:,}": partial(run, [CODEGEN, "--specs", old]),
        f"lint, {tools:,}": partial(run, [CODEGEN, "lint", "--specs", old]),
        f"diff, {tools:,}": partial(run, [CODEGEN, "diff", old, new], 1),
    }


def write_peer_inputs() -> None:
    text, integer = {"type": "string"}, {"type": "integer"}
    fields = {"id": integer, "guest": text | {"maxLength": 80}, "status": {"$ref": "#/$defs/Status"}, "query": text}
    row = {"type": "object", "required": ["id"], "properties": fields | {"limit": integer | {"minimum": 1}}}
    types = {f"Row{number}": row for number in range(1000)}
    write(INPUTS / "schema.json", json.dumps({"$defs": types | {"Status": {"enum": ["pending", "confirmed"]}}}))
    proto = 'syntax = "proto3";\npackage shop.v1;\nenum Status { STATUS_UNSPECIFIED = 0; STATUS_PENDING = 1; }\n'
    calls = ""
    for name in (f"Find{number}" for number in range(1000)):
        proto += f"message {name}Request {{ Status status = 1; uint32 limit = 2; string query = 3; }}\n"
        proto += f"message {name}Response {{ uint32 id = 1; string guest = 2; Status status = 3; "
        proto += "uint32 nights = 4; uint32 total_cents = 5; }\n"
        calls += f"  rpc {name}({name}Request) returns ({name}Response);\n"
    proto += f"service ShopService {{\n{calls}}}\n"
    for folder, source in [("old", proto), ("new", proto.replace("uint32 limit", "string limit", 1))]:
        write(INPUTS / folder / "shop/v1/shop.proto", source)
        write(INPUTS / folder / "buf.yaml", "version: v2\n")


def command_line() -> Group:
    write_peer_inputs()
    # The program itself, and not the script that npm starts it with.
    buf = str(next((HOME / "typescript/node_modules/@bufbuild").glob("buf-linux-*/bin/buf")))
    models = [str(HOME / "python/bin/datamodel-codegen"), "--input", "schema.json", "--input-file-type", "jsonschema"]
    models += ["--output-model-type", "pydantic_v2.BaseModel", "--formatters", "builtin", "--output", "models.py"]
    peers = {
        "datamodel-codegen": partial(run, models),
        "buf lint": partial(run, [buf, "lint", "old"]),
        "buf breaking": partial(run, [buf, "breaking", "new", "--against", "old"], 100),
    }
    small, large = our_commands(1000), our_commands(10_000)
    targets = [Target("s", *pair) for pair in zip(small, peers, [0.25, 0.5, 0.5], strict=True)]
    targets += [Target(figure, *pair, 12) for pair in zip(large, small, strict=True) for figure in ["s", "MiB"]]
    return Group(small | peers | large, targets)


def refusals() -> Group:
    """Specs past a limit, as large as a file may be where that makes them slower."""
    head, room = "spec: 1\nserver: big\n", (16 << 20) - 100
    aliases = "".join(f"x-{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
    doubling = "".join(f"  T{n + 1}: {{properties: {{a: T{n}, b: T{n}}}}}\n" for n in range(40))
    specs = {
        "too large": "#" * (64 << 20),
        "too deep": "x-deep: " + "[" * room,
        "too many values": "x-many: [" + "a," * (room // 2) + "]",
        "too many keys": "x-many:\n" + "".join(f"  k{n}: a\n" for n in range(1_000_000)),
        "aliases that multiply": f"x-0: &a0 [x, x]\n{aliases}",
        "a long text, aliased": f"x-text: &a {'x' * (1 << 20)}\nx-many: [{'*a,' * 10_000}]",
        "types that multiply": f"types:\n  T0: string\n{doubling}",
    }
    for name, spec in specs.items():
        write(INPUTS / name / "big.yaml", head + spec)
    runs = {name: partial(run, [CODEGEN, "--specs", name], 1) for name in specs}

    def worst() -> Figures:
        taken = [refuse() for refuse in runs.values()]
        return {figure: max(figures[figure] for figures in taken) for figure in ["s", "MiB"]}

    targets = [Target(figure, "the worst refusal", "allowed", 1) for figure in ["s", "MiB"]]
    return Group({"the worst refusal": worst, "allowed": lambda: {"s": 1, "MiB": 200}}, targets)


def scaling() -> Group:
    """Inputs that are full of faults or of equal names, at two sizes."""

    def spec(name: str, text: str) -> partial[Figures]:
        write(INPUTS / name / "big.yaml", text)
        return partial(run, [CODEGEN, "--specs", name], 1)

    def imported(name: str, text: str, expected: int) -> partial[Figures]:
        def afresh() -> Figures:
            shutil.rmtree(INPUTS / "specs", ignore_errors=True)
            return run([CODEGEN, "import", name, "--name", "big", "--all"], expected)

        write(INPUTS / name, text)
        return partial(afresh)

    def inputs(count: int) -> dict[str, partial[Figures]]:
        types = "".join(f"  Kind{n}: {{items: Knd{n}}}\n" for n in range(count))
        keys = "".join(f"k{n}: 1, " for n in range(count))
        paths = {f"/{n}": {"get": {"operationId": "same"}} for n in range(count)}
        api = json.dumps({"openapi": "3.1.0", "paths": paths})
        return {
            f"{count:,} misspelt types": spec(f"types{count}", f"spec: 1\nserver: big\ntypes:\n{types}"),
            f"{count:,} errors in a line": spec(f"line{count}", f"{{spec: 1, server: big, {keys}}}"),
            f"{count:,} equal ids": imported(f"ids{count}.json", api, 0),
            f"{count * 16:,} `[`": imported(f"deep{count}.yaml", "[" * count * 16, 2),
        }

    small, large = inputs(1000), inputs(10_000)
    return Group(small | large, [Target("s", *pair, 15) for pair in zip(large, small, strict=True)])


def clean_build(package: str) -> Figures:
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        seconds = timed_cargo("build", "--timings", "--package", package, CARGO_TARGET_DIR=folder)
        shutil.copy(f"{folder}/cargo-timings/cargo-timing.html", HOME / f"timings-{package}.html")
    return {"s for a clean build": seconds}


def clean_builds() -> Group:
    runs = {"local": partial(clean_build, "local"), "rmcp": partial(clean_build, "peer")}
    return Group(runs, [Target("s for a clean build", "local", "rmcp", 1.25)], is_slow=True)
