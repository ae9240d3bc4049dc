"""The command as the released wheel for x86-64 Linux has it."""

import subprocess
import tempfile
from pathlib import Path

import layout
from workspace import HERE, HOME, prepare


def installed() -> str:
    """Takes the steps of .github/workflows/release.yml."""
    maturin = [str(HOME / "python/bin/maturin"), "build", "--release", "--target-dir", str(HOME / "target")]
    order, prefix = HOME / "order.txt", HOME / "wheel"
    layout.write(order, maturin)
    with tempfile.TemporaryDirectory(dir=HOME) as folder:
        linking = ["--strip", "--out", folder, "--", f"-Clink-arg=-Wl,--symbol-ordering-file={order}"]
        subprocess.run([*maturin, "--quiet", *linking], cwd=HERE.parent, check=True)
        install = [str(HOME / "python/bin/pip"), "install", "--quiet", "--disable-pip-version-check", "--no-index"]
        subprocess.run([*install, "--ignore-installed", "--prefix", prefix, *Path(folder).iterdir()], check=True)
    # maturin has put its own command where the other groups expect Cargo's.
    prepare()
    return str(prefix / "bin/mcp-codegen")
