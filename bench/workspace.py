"""Writes and builds the servers, in a Cargo workspace of their own."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

HERE = Path(__file__).resolve().parent
HOME = Path(os.environ["BENCH_HOME"])
WORKSPACE = HOME / "workspace"
RELEASE = HOME / "target/release"
CODEGEN = str(RELEASE / "mcp-codegen")

TOKIO = 'tokio = { version = "1", features = ["macros", "net", "rt-multi-thread"] }\n'
RMCP = (
    TOKIO
    + """serde = { version = "1", features = ["derive"] }
schemars = "1"
rmcp = { version = "3", features = ["transport-io", "transport-streamable-http-server"] }
axum = { version = "0.8", default-features = false, features = ["http1", "tokio"] }
"""
)
SQLX = 'sqlx = { version = "0.9", default-features = false, features = ["postgres", "runtime-tokio", "sqlite-bundled"] }\n'
FAIR = RMCP + SQLX + 'sha2 = "0.11"\n'
LOCAL = "mcp-runtime.workspace = true\n"
GUARDED = TOKIO + SQLX + 'mcp-runtime = { workspace = true, features = ["http", "postgres"] }\nclap = "4"\n'

POSTGRES = {
    "Sqlite": "Postgres",
    "INTEGER PRIMARY KEY": "BIGSERIAL PRIMARY KEY",
    "BEGIN IMMEDIATE": "BEGIN",
    "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL": "SET synchronous_commit = on",
}


@dataclass
class Package:
    """`source` names its files in `servers`. Ours have a spec there."""

    source: str
    dependencies: str
    tools: int = 1
    is_shared: bool = False
    is_postgres: bool = False

    @property
    def is_ours(self) -> bool:
        return "mcp-runtime" in self.dependencies


PACKAGES = {
    "peer": Package("peer", RMCP),
    "peer200": Package("peer", RMCP, 200),
    "fair": Package("fair", FAIR),
    "fair_postgres": Package("fair", FAIR, is_postgres=True),
    "local": Package("local", LOCAL),
    "local200": Package("local", LOCAL, 200),
    "guarded": Package("guarded", GUARDED),
    "shared": Package("guarded", GUARDED, is_shared=True),
    "shared_postgres": Package("guarded", GUARDED, is_shared=True, is_postgres=True),
}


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


def write_package(name: str, package: Package) -> None:
    manifest = f'[package]\nname = "{name}"\nedition = "2024"\n[dependencies]\n{package.dependencies}'
    if package.is_ours:
        manifest += f'generated = {{ package = "{name}-tools", path = "../generated/{name}" }}\n'
        spec = template(f"{package.source}.yaml", package.tools, package.is_shared)
        write(WORKSPACE / f"specs/{name}.yaml", spec.replace(f"name: {package.source}", f"name: {name}"))
    source = template(f"{package.source}.rs", package.tools, package.is_shared)
    for sqlite, postgres in POSTGRES.items() if package.is_postgres else []:
        source = source.replace(sqlite, postgres)
    write(WORKSPACE / name / "Cargo.toml", manifest)
    write(WORKSPACE / name / "src/main.rs", source)


def write_workspace(packages: dict[str, Package]) -> None:
    for name, package in packages.items():
        write_package(name, package)
    runtime = f"[workspace.dependencies]\nmcp-runtime.path = '{HERE.parent}/mcp-runtime'\n"
    write(WORKSPACE / "Cargo.toml", f"[workspace]\nresolver = '3'\nmembers = {list(packages)}\n{runtime}")
    shutil.copy(HERE.parent / "Cargo.lock", WORKSPACE)


def generate(codegen: str = CODEGEN) -> None:
    subprocess.run([codegen], cwd=WORKSPACE, check=True, stdout=subprocess.DEVNULL)


def prepare() -> None:
    write_workspace(PACKAGES)
    cargo("build", "--release", "--manifest-path", str(HERE.parent / "Cargo.toml"), "-p", "mcp-codegen")
    generate()


@cache
def program(name: str) -> str:
    """Ours are all built with one runtime, and the peers with no feature that ours turn on."""
    cargo("build", "--release", "--package", name, "--package", "guarded" if PACKAGES[name].is_ours else "fair")
    return str(RELEASE / name)
