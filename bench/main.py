"""Prints each ratio beside its target, and exits 1 if one is missed."""

import argparse
import sys

import calls
import commands
import console
import search
import tokens
import upstreams
import workspace

GROUPS = {
    "reads": calls.reads,
    "writes": calls.writes,
    "http": calls.http,
    "tokens": tokens.cancelling,
    "clean": commands.clean_builds,
    "compile": commands.compiling,
    "api": upstreams.rest_api,
    "forward": upstreams.forwarding,
    "many": calls.many_tools,
    "search": search.searching,
    "growth": calls.growth,
    "console": console.pages,
    "cli": commands.command_line,
    "refusals": commands.refusals,
    "scaling": commands.scaling,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"any of {', '.join(GROUPS)}; all by default")
    parser.add_argument("--rounds", type=int, default=3, help="how many runs each median is of")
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
