"""Writes the order in which the linker is to lay out the command's functions: those that a server runs come first.

Linux maps a program 64 KiB at a time. In the compiler's order, which mixes what runs with what does not, most of the
machine code becomes resident. It needs valgrind.
Usage: layout.py FILE maturin build [FLAGS], with the flags of the build that is to use the file, but without `--strip`
"""

import re
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

from training import CHECKOUT, train

CALLGRIND = ["valgrind", "--quiet", "--tool=callgrind", "--demangle=no", "--compress-strings=no"]


def functions(trace: Path) -> set[str]:
    """After a name, callgrind writes `'2` for a recursive call."""
    return set(re.findall(r"^fn=([^'\n]+)", trace.read_text(), re.MULTILINE))


def order(program: Path) -> list[str]:
    """Functions that ran in the same servers stay together, so that a server without TLS, say, maps none of it."""
    with tempfile.TemporaryDirectory() as folder:
        train(program, [*CALLGRIND, f"--callgrind-out-file={folder}/%p"])
        runs = [functions(trace) for trace in sorted(Path(folder).iterdir())]
    names = {name for run in runs for name in run}
    if not any("mcp_runtime" in name for name in names):
        raise RuntimeError(f"{program} has no symbols")
    return sorted(names, key=lambda name: ([name not in run for run in runs], name))


def write(file: Path, build: list[str]) -> None:
    """Symbols hold a hash of the build's settings, so the program that is traced comes from the same `build` command."""
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*build, "--quiet", "--out", folder], cwd=CHECKOUT, check=True)
        with ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            wheel.extractall(folder)
        program = next(Path(folder).glob("*/scripts/mcp-codegen"))
        program.chmod(0o755)
        file.write_text("\n".join(order(program)))


if __name__ == "__main__":
    write(Path(sys.argv[1]), sys.argv[2:])
