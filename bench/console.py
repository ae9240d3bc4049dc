"""How long the console's pages take, with a short audit log and with a long one."""

import http.client
import json
import re
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing
from functools import partial
from statistics import median

from figures import Figures, Group, Target
from stdio import Server
from workspace import HOME, RELEASE

BOOKING = str(RELEASE / "booking")
FIRST_DAY_MS = 1_767_225_600_000
# A row every 30 seconds from 1 January 2026. The oldest 60 are the only ones that the filters below match, so a page
# that had no index would pass over all the rest.
FILL = f"""
WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < :rows)
INSERT INTO mcp_audit (id, server, at, channel, connection, tenant, person, tool, outcome, handles, summary)
SELECT printf('op_%032x', i), 'booking', {FIRST_DAY_MS} + i * 30000, 'mcp', iif(i <= 60, 'con_rare', 'con_' || (i % 50)),
    iif(i > 60 AND i % 10 = 0, 'globex', 'acme'), iif(i <= 60, 'kim', 'owner'),
    iif(i <= 60, 'delete_booking', 'cancel_booking'), iif(i <= 60, 'outcome_unknown', iif(i % 7, 'ok', 'conflict')),
    json_array(iif(i <= 60, 'bk_rare', 'bk_' || i)), 'Cancel a booking and email its customer' FROM n
"""
PAGES = {
    "the inbox": "/",
    "an action": "/actions/{action}",
    "connections": "/connections",
    "the kill switch": "/switch",
    "activity": "/activity",
    "activity, its oldest page": f"/activity?after={FIRST_DAY_MS + 61 * 30000}.0",
    "activity by day": "/activity?from=2026-01-01&to=2026-01-01",
    "activity by person": "/activity?person=kim",
    "activity by connection": "/activity?connection=con_rare",
    "activity by tool": "/activity?tool=delete_booking",
    "activity by outcome": "/activity?outcome=outcome_unknown",
    "activity by record": "/activity?record=bk_rare",
}


def prepare(folder: str, rows: int) -> dict[str, str]:
    """The variables of a `booking` that has this many audit rows, and a refund that awaits approval."""
    variables = {"DATABASE_URL": f"sqlite://{folder}/booking.db"}
    token = json.loads(subprocess.check_output([BOOKING, "demo"], env=variables))["acme"]
    with closing(sqlite3.connect(f"{folder}/booking.db")) as connection, connection:
        connection.execute("PRAGMA cache_size = -1000000")
        connection.execute(FILL, {"rows": rows})
        (booking,) = connection.execute("SELECT id FROM bookings WHERE tenant = 'acme'").fetchone()
    with Server([BOOKING, "serve"], "pipes", MCP_TOKEN=token, **variables) as server:
        refund = {"booking": booking, "amount": "1.00 EUR", "reason": "Late."}
        server.run("tools/call", [{"name": "refund_booking", "arguments": refund}], 1)
    return variables


def milliseconds(browser: http.client.HTTPConnection, page: str, cookie: str) -> float:
    began = time.perf_counter()
    browser.request("GET", f"/console{page}", headers={"cookie": cookie})
    response = browser.getresponse()
    html = response.read()
    if response.status != 200 or page.startswith("/activity") and html.count(b"<time") != 50:
        raise RuntimeError(f"{page} is not a whole page: {html[-500:]!r}")
    return (time.perf_counter() - began) * 1e3


def time_pages(variables: dict[str, str]) -> Figures:
    action = json.loads(subprocess.check_output([BOOKING, "pending", "list"], env=variables))[0]["id"]
    command = [BOOKING, "console", "--tenant", "acme", "--as", "sam"]
    with subprocess.Popen(command, env=variables, stderr=subprocess.PIPE, text=True) as console:
        try:
            assert console.stderr
            address, form = re.findall(r"http://([^/]+)/console/sign-in\?(\S+)", console.stderr.readline())[0]
            with closing(http.client.HTTPConnection(address, timeout=60)) as browser:
                browser.request("POST", "/console/sign-in", form)
                response = browser.getresponse()
                response.read()
                cookie = response.getheader("set-cookie", "").split(";")[0]
                return {
                    f"ms for {name}": median(milliseconds(browser, page.format(action=action), cookie) for _ in range(41))
                    for name, page in PAGES.items()
                }
        finally:
            console.terminate()


def pages() -> Group:
    sizes = {"a million rows": 1_000_000, "a thousand": 1000}
    folders = {name: tempfile.TemporaryDirectory(dir=HOME) for name in sizes}
    prepared = {name: prepare(folders[name].name, rows) for name, rows in sizes.items()}

    def run(name: str, _kept_until_the_group_ends: object) -> Figures:
        return time_pages(prepared[name])

    runs = {name: partial(run, name, folder) for name, folder in folders.items()}
    return Group(runs, [Target(f"ms for {name}", "a million rows", "a thousand", 3) for name in PAGES], shows_worst=True)
