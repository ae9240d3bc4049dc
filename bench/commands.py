"""What the compiler costs."""

import shutil
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from figures import Figures, Group, Target
from workspace import HOME, PACKAGES, WORKSPACE, cargo, generate

AFTER_CHANGE = "s, `cargo check` after one of 200 tools changes"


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
    """The same change on each side: a tool's result gains a field, and its handler fills it in."""
    source, is_ours = WORKSPACE / package / "src/main.rs", PACKAGES[package].is_ours
    in_spec = (WORKSPACE / f"specs/{package}.yaml", "nights: integer", "nights: integer, adults: integer")
    declared = in_spec if is_ours else (source, "nights: i64,", "nights: i64, adults: i64,")

    def timed() -> float:
        began = time.perf_counter()
        if is_ours:
            generate()
        cargo("check", "--package", package, CARGO_INCREMENTAL="1")
        return time.perf_counter() - began

    timed()
    with edited(*declared), edited(source, "id % 7 + 1,", "id % 7 + 1, adults: 2,"):
        return {AFTER_CHANGE: timed()}


def compiling() -> Group:
    runs = {"ours": partial(check, "local200"), "rmcp": partial(check, "peer200")}
    return Group(runs, [Target(AFTER_CHANGE, "ours", "rmcp")], is_slow=True)


def clean_build(package: str) -> Figures:
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        seconds = timed_cargo("build", "--timings", "--package", package, CARGO_TARGET_DIR=folder)
        shutil.copy(f"{folder}/cargo-timings/cargo-timing.html", HOME / f"timings-{package}.html")
    return {"s, a clean build": seconds}


def clean_builds() -> Group:
    runs = {"local": partial(clean_build, "local"), "rmcp": partial(clean_build, "peer")}
    return Group(runs, [Target("s, a clean build", "local", "rmcp", 1.5)], is_slow=True)
