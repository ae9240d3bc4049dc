"""Writes and builds the servers, in a Cargo workspace of their own."""

import os
import re
import shutil
import subprocess
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ["BENCH_HOME"])
WORKSPACE = HOME / "workspace"
RELEASE = HOME / "target/release"
CODEGEN = str(RELEASE / "mcp-codegen")

SERDE = 'serde = { version = "1", features = ["derive"] }\n'
TOKIO = 'tokio = { version = "1", features = ["macros", "net", "rt-multi-thread"] }\n'
DEPENDENCIES = {
    "peer": SERDE
    + TOKIO
    + """schemars = "1"
rmcp = { version = "3", features = ["transport-io", "transport-streamable-http-server"] }
axum = { version = "0.8", default-features = false, features = ["http1", "tokio"] }
""",
    "local": "mcp-runtime.workspace = true\n",
    "guarded": TOKIO
    + """mcp-runtime = { workspace = true, features = ["http"] }
clap = "4"
sqlx = { version = "0.9", default-features = false }
""",
}
DEPENDENCIES["shared"] = DEPENDENCIES["guarded"]
DEPENDENCIES["full"] = DEPENDENCIES["guarded"].replace('"http"', '"oauth", "postgres"')
SERVERS = [
    ("peer", 1),
    ("peer", 200),
    ("local", 1),
    ("local", 200),
    ("local", 1000),
    ("guarded", 1),
    ("shared", 1),
    ("full", 1),
]


def template(name: str, tools: int, is_shared: bool = False) -> str:
    """A file of `servers`. From `each tool` to `end` is repeated, and from `if shared` to `end` may be left out."""

    def repeat(marked: re.Match[str]) -> str:
        return "".join(re.sub(r"(ookings_?)0", rf"\g<1>{number}", marked[1]) for number in range(tools))

    text = (HERE / "servers" / name).read_text()
    text = re.sub(r" *(?://|#) if shared\n(.*?) *(?://|#) end\n", r"\1" if is_shared else "", text, flags=re.DOTALL)
    return re.sub(r" *(?://|#) each tool\n(.*?) *(?://|#) end\n", repeat, text, flags=re.DOTALL)


def write(path: Path, text: str) -> None:
    """Leaves a file that has not changed alone, or Cargo would build it again."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.read_text() != text:
        path.write_text(text)


def cargo(*arguments: str, **variables: str) -> str:
    environment = {**os.environ, "CARGO_TARGET_DIR": str(HOME / "target"), **variables}
    command = ["cargo", "--quiet", *arguments]
    return subprocess.run(command, cwd=WORKSPACE, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def prepare() -> None:
    for kind, tools in SERVERS:
        name, source = f"{kind}{tools}", kind if kind in ["peer", "local"] else "guarded"
        is_shared = kind in ["shared", "full"]
        manifest = f'[package]\nname = "{name}"\nedition = "2024"\n[dependencies]\n{DEPENDENCIES[kind]}'
        if kind != "peer":
            manifest += f'generated = {{ package = "{name}-tools", path = "../generated/{name}" }}\n'
            spec = template(f"{source}.yaml", tools, is_shared).replace(f"name: {source}", f"name: {name}")
            write(WORKSPACE / f"specs/{name}.yaml", spec)
        write(WORKSPACE / name / "Cargo.toml", manifest)
        write(WORKSPACE / name / "src/main.rs", template(f"{source}.rs", tools, is_shared))
    members = [f"{kind}{tools}" for kind, tools in SERVERS]
    runtime = f"[workspace.dependencies]\nmcp-runtime.path = '{HERE.parent}/mcp-runtime'\n"
    write(WORKSPACE / "Cargo.toml", f"[workspace]\nresolver = '3'\nmembers = {members}\n{runtime}")
    shutil.copy(HERE.parent / "Cargo.lock", WORKSPACE)
    cargo("build", "--release", "--manifest-path", str(HERE.parent / "mcp-codegen/Cargo.toml"))
    subprocess.run([CODEGEN], cwd=WORKSPACE, check=True, stdout=subprocess.DEVNULL)


def program(name: str) -> str:
    """Ours are all built with one runtime, and the peer with no feature that ours turn on."""
    cargo("build", "--release", "--package", name, "--package", "peer1" if name.startswith("peer") else "guarded1")
    return str(RELEASE / name)
