"""Prints each ratio beside its target, and exits 1 if one is missed."""

import argparse
import sys

import calls
import commands
import flows
import importing
import upstreams
import workspace

GROUPS = {
    "reads": calls.reads,
    "http": calls.http,
    "sqlite": calls.sqlite_writes,
    "postgres": calls.postgres_writes,
    "clean": commands.clean_builds,
    "compile": commands.compiling,
    "api": upstreams.rest_api,
    "flows": flows.flows,
    "import": importing.importing,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--rounds", type=int, default=5, help="how many runs each median is of")
    options = parser.parse_args()
    if options.rounds < 1 or not set(options.groups) <= GROUPS.keys():
        parser.error(f"give one round or more, and any of {', '.join(GROUPS)}")
    workspace.prepare()
    print("| Figure | Ours | Beside | Ratio | Target |\n|---|---|---|---|---|", flush=True)
    missed = 0
    for name in options.groups or GROUPS:
        for row, is_met in GROUPS[name]().rows(options.rounds):
            print(row, flush=True)
            missed += not is_met
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
