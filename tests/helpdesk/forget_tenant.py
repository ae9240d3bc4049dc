"""Takes the tenant out of each of the helpdesk's queries in turn, and expects a contract test to say so.

Usage: python forget_tenant.py CONTRACT_TEST_PROGRAM, in the folder of the helpdesk's app.

A query is a string in the compiled tests, so each fault is made in a copy of that program. Compiling each would take
ten times as long.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

CONDITION = re.compile(r"(\w+\.)?workspace = \$1")
ALWAYS_TRUE = "$1 IS NOT NULL"
# The tests whose promise is about tenants. The last is for the query that decides who is a tenant's member.
TENANT_TESTS = [
    "foreign_handles_are_not_found",
    "shows_no_foreign_record",
    "changes_no_other_tenant",
    "answers_ignore_other_tenants",
    "lost_role_is_refused",
]


def faults():
    """Each tenant condition in the domain crate: its place, its query, and that query without it."""
    for file in sorted(Path("../domain/src").glob("*.rs")):
        source = file.read_text()
        found = 0
        for literal in re.finditer(r'"([^"]*)"', source):
            query = literal[1]
            for condition in CONDITION.finditer(query):
                line = source.count("\n", 0, literal.start(1) + condition.start()) + 1
                broken = query[: condition.start()] + ALWAYS_TRUE.ljust(len(condition[0])) + query[condition.end() :]
                found += 1
                yield f"{file.name}:{line}", query, broken
        assert found == len(CONDITION.findall(source)), f"{file} has a condition outside a plain string"


def run(program, test):
    env = os.environ | {"NO_COLOR": "1"}
    done = subprocess.run([program, f"::{test}"], env=env, capture_output=True, text=True, timeout=600, check=False)
    return done.returncode, done.stdout + done.stderr


def first_failure(program):
    for test in TENANT_TESTS:
        status, report = run(program, test)
        if status != 0:
            failure = re.search(r"^---- (\S+) ----\n(.*?)(?=^---- |^failures:)", report, re.MULTILINE | re.DOTALL)
            assert failure, report
            return failure[1], failure[2]
    return None


def main(original):
    assert first_failure(original) is None, "the tenant tests fail without a fault"
    compiled, missed, count = original.read_bytes(), [], 0
    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "contract")
        for place, query, broken in faults():
            assert query.encode() in compiled, f"the query at {place} is not in {original}"
            program.write_bytes(compiled.replace(query.encode(), broken.encode()))
            program.chmod(0o700)
            test, message = first_failure(program) or ("nothing", "")
            cause = re.search(r"^likely: .*", message, re.MULTILINE)
            print(f"{place:20} caught by {test}", flush=True)
            if not (cause and "tenant" in cause[0]):
                missed.append(f"{place}\n{message}")
            count += 1
    assert count >= 10, f"only {count} tenant conditions were found"
    assert not missed, "no failure pointed at the tenant for:\n" + "\n".join(missed)
    print(f"ok: all {count} forgotten tenants were caught")


main(Path(sys.argv[1]))
