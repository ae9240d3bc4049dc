"""Builds the benchmark's servers, so that CI notices when one no longer compiles. Arguments: CODEGEN TARGET_FOLDER."""

import sys

from workspace import HERE, PACKAGES, WORKSPACE, cargo, generate, write_workspace

if __name__ == "__main__":
    # The larger ones only repeat a tool.
    write_workspace({name: package for name, package in PACKAGES.items() if package.tools == 1})
    # With the repository's profiles, the dependencies that it has built are not built again.
    ours = (HERE.parent / "Cargo.toml").read_text()
    with (WORKSPACE / "Cargo.toml").open("a") as manifest:
        manifest.write(ours[ours.index("[profile.") :])
    generate(sys.argv[1])
    cargo("build", "--workspace", CARGO_TARGET_DIR=sys.argv[2])
