// The console in headless Chromium, with the official clients as agents. Usage: node console.mjs PATH_TO_BOOKING
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { test } from "node:test";
import { URL } from "node:url";

import { parse } from "csv-parse/sync";
import { Webhook } from "standardwebhooks";

import { actions, audit as auditPage, newPage } from "./chromium.mjs";
import { caller, clients, install } from "./support.mjs";

/* global document */

/** `booking` over HTTP, an agent of its owner's, and a browser in which nobody has signed in. */
async function open(context, { kind = clients[0], name = "Front desk", capabilities = {}, flags = [], prepare } = {}) {
  const booking = install(context);
  const token = prepare?.(booking) ?? booking.token;
  const url = await booking.listen("0", ...flags);
  const client = new kind.Client({ name, version: "1" }, { ...kind.options, capabilities });
  context.after(() => client.close());
  await client.connect(new kind.Http(url, { requestInit: { headers: { authorization: `Bearer ${token}` } } }));
  await client.listTools();
  const [call, page] = [caller(client), await newPage(context)];
  const { items: bookings } = await call("find_bookings", {});

  const refund = async (index, reason = "The crew came late.") => {
    const preview = await call("refund_booking", { booking: bookings[index].handle, amount: "10.00 EUR", reason });
    const confirm = (isError) => call("confirm_action", preview.next_step.arguments, isError);
    return { confirm, link: (await confirm(true)).error.details.url };
  };
  const key = (person) => booking.print("console", "key", "create", "--tenant", "acme", "--person", person, "--admin");
  const signIn = (link, person = "sam") => actions(page).signIn(link, key(person));
  return { ...booking, ...actions(page), home: new URL("/console", url).href, url, client, call, bookings, page, refund, signIn, key };
}

async function listen(context, answer) {
  const server = createServer(answer).listen(0, "127.0.0.1");
  context.after(() => server.close().closeAllConnections());
  await once(server, "listening");
  return server.address().port;
}

test("an agent asks, a person approves by keyboard, and the agent confirms once", async (context) => {
  const { run, page, refund, signIn, sees } = await open(context);
  const { confirm, link } = await refund(0);
  await signIn(link);
  assert.equal(page.url(), link);
  await sees("we have paid 10.00 EUR back to you.");
  for (let presses = 0; (await page.evaluate(() => document.activeElement.textContent)) !== "Approve"; presses++) {
    assert.ok(presses < 15, "Tab does not reach the button");
    await page.keyboard.press("Tab");
  }
  await page.keyboard.press("Enter");
  await sees("Approved by sam");
  assert.deepEqual(run("outbox"), []);
  assert.equal((await confirm()).result.booking.price, "105.43 EUR");
  assert.equal((await confirm(true)).error.code, "token_used");
  assert.equal(run("outbox").length, 1);
});

test("the reason for a rejection reaches the model", async (context) => {
  const { run, home, page, refund, signIn, sees } = await open(context);
  const { confirm } = await refund(0);
  await signIn(home);
  await page.getByRole("link", { name: "Refund 10.00 EUR to Bakery on the Square" }).click();
  // Enter in this field must not press the other button.
  await page.getByLabel("Reason to reject").fill("Offer a discount instead.");
  await page.keyboard.press("Enter");
  await sees("Rejected by sam");
  const { error } = await confirm(true);
  assert.deepEqual([error.code, error.details.reason, run("outbox")], ["rejected", "Offer a discount instead.", []]);
});

test("a record that is edited in between stops the action, before the yes and after it", async (context) => {
  const { run, call, bookings, page, refund, signIn, press, sees } = await open(context);
  const edit = ({ handle, version }) => call("update_booking", { booking: handle, version, note: "Refunded in cash." });
  const [first, second] = [await refund(0), await refund(1)];
  await signIn(first.link);
  await edit(bookings[0]);
  await press("Approve");
  await sees("Your answer changed nothing");
  await sees("Out of date");
  assert.equal((await first.confirm(true)).error.code, "token_expired");

  await page.goto(second.link);
  await press("Approve");
  await sees("Approved by sam");
  await edit(bookings[1]);
  assert.equal((await second.confirm(true)).error.code, "changed_since_preview");
  assert.deepEqual(run("outbox"), []);
});

for (const kind of clients) {
  test(`${kind.name} opens the link that it is offered, and the same call goes on`, async (context) => {
    const capabilities = { elicitation: { url: {} } };
    const { run, client, call, bookings, signIn, press } = await open(context, { kind, capabilities });
    const cancel = () => call("cancel_booking", { booking: bookings[0].handle, reason: "The van broke down." });
    let deciding;
    client.setRequestHandler(kind.elicitation, ({ params }) => {
      deciding = signIn(params.url, "owner").then(() => press("Approve"));
      return { action: "accept" };
    });
    const { result } = await call("confirm_action", (await cancel()).next_step.arguments);
    await deciding;
    assert.deepEqual([result.booking.status, run("outbox").length], ["cancelled", 1]);
  });
}

test("another site can neither send the form nor frame the page", async (context) => {
  const { page, refund, signIn } = await open(context);
  const { confirm, link } = await refund(0);
  await signIn(link);
  // Even a site that has somehow learnt the form's token.
  const token = await page.locator("[name=form_token]").first().inputValue();
  const form = `<form method=post action="${link}/approve"><input name=form_token value="${token}"><button>Win</button></form>`;
  const port = await listen(context, (_, response) =>
    response.setHeader("content-type", "text/html").end(`<iframe src="${link}"></iframe>${form}`),
  );
  // The browser sends the cookie along from the first, which is the same site on another port.
  for (const host of ["127.0.0.1", "localhost"]) {
    await page.goto(`http://${host}:${port}`);
    assert.equal(page.frames()[1].url(), "chrome-error://chromewebdata/");
    const [response] = await Promise.all([page.waitForResponse(`${link}/approve`), page.getByText("Win").click()]);
    assert.equal(response.status(), 403);
  }
  assert.equal((await confirm(true)).error.code, "approval_required");
});

test("markup, a formula and bidi characters stay text in every field", async (context) => {
  const planted = (field) => `=${field}()"><img src=x id=planted><b>\u202e;+1`;
  const prepare = ({ folder, print }) => {
    const rename = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('UPDATE customers SET name = ?', sys.argv[2:]); db.commit()";
    execFileSync("python3", ["-c", rename, join(folder, "booking.db"), planted("customer")]);
    ["asker", "approver"].forEach((person) => print("role", "acme", planted(person), "owner"));
    return print("token", "create", "--tenant", "acme", "--person", planted("asker"), "--label", planted("label"), "--as", planted("operator"));
  };
  const { run, approve, home, call, bookings, page, refund, signIn, press, sees } = await open(context, { name: planted("client"), prepare });
  const check = async (url, ...fields) => {
    await page.goto(url);
    assert.equal(await page.locator("img, b, script, #planted").count(), 0, url);
    const shown = await page.locator("body").innerText();
    assert.doesNotMatch(await page.content(), /\u202e/, url);
    fields.forEach((field) => assert.ok(shown.includes(planted(field).replace("\u202e", "\\u{202e}")), `${field} in ${shown}`));
  };
  for (const { handle, version } of bookings) {
    await call("update_booking", { booking: handle, version, note: planted("note") });
  }
  const deletion = await call("delete_booking", { booking: bookings[2].handle });
  approve();
  await call("confirm_action", deletion.next_step.arguments);
  const { link } = await refund(0, planted("content"));
  await signIn(home, planted("approver"));
  await check(home, "customer", "asker", "label", "approver");
  await check(link, "customer", "asker", "client", "content", "note");
  await page.getByLabel("Reason to reject").fill(planted("reason"));
  await press("Reject");
  await sees("Rejected by");
  await check(link, "reason", "approver");
  await check(`${home}/connections`, "label", "asker");
  await check(`${home}/connections/${run("token", "list").at(-1).id}`, "label", "asker");
  await check(`${home}/activity?record=${encodeURIComponent(planted("filter"))}`);
  await check(`${home}/sign-in?key=${encodeURIComponent(planted("key"))}&next=${encodeURIComponent(planted("next"))}`);
  await check(`${home}/activity`, "customer", "asker", "client", "note", "reason", "approver", "operator");

  const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Export as CSV").click()]);
  const csv = await text(await download.createReadStream());
  const rows = parse(csv, { columns: true });
  const rejection = rows.find((row) => row.tool === "pending.reject");
  assert.equal(rejection.reason, `'=reason()"><img src=x id=planted><b>\\u{202e};'+1`);
  const cells = rows.flatMap(Object.values).flatMap((cell) => cell.split(";"));
  assert.deepEqual(cells.filter((cell) => /^\s*[=+\-@]|\u202e/.test(cell)), []);
});

test("axe finds no fault on any page, wide or narrow, light or dark", async (context) => {
  const { approve, home, call, bookings, page, refund, signIn, press, sees } = await open(context);
  const fetched = new Set();
  page.on("request", (request) => fetched.add(new URL(request.url()).origin));
  const audit = (name) => auditPage(page, name);
  const visit = (name, url) => page.goto(url).then(() => audit(name));

  await visit("sign-in", home);
  await signIn(home);
  await audit("inbox-empty");
  const [first, second] = [await refund(0), await refund(1)];
  const deletion = await call("delete_booking", { booking: bookings[2].handle });
  await visit("inbox", home);
  approve();
  await call("update_booking", { booking: bookings[1].handle, version: bookings[1].version, note: "Refunded in cash." });
  await visit("action-changed", second.link);
  await visit("action", first.link);
  await press("Approve");
  await sees("Approved by sam");
  await audit("action-approved");
  await first.confirm();
  await call("confirm_action", deletion.next_step.arguments);
  await visit("activity", `${home}/activity`);
  await visit("activity-empty", `${home}/activity?person=nobody`);
  await page.goto(`${home}/connections`);
  await page.getByText("New connection").click();
  await audit("connections");
  await page.getByLabel("What it is for").fill("Reports");
  await page.getByLabel("bookings.read").check();
  await press("Make its token");
  await sees("Copy its token now");
  await audit("connection");
  await page.getByText("Revoke this connection").click();
  await audit("revoke");
  await visit("switch", `${home}/switch`);
  await visit("not-found", `${home}/actions/act_0`);
  assert.deepEqual([...fetched], [new URL(home).origin]);
});

test("one agent is found from its activity, paused and resumed, and keeps its limits", async (context) => {
  const prepare = ({ print }) => print("token", "create", "--tenant", "acme", "--person", "owner", "--label", "Night shift");
  const { print, home, client, call, bookings, page, signIn, press, follow, sees } = await open(context, { prepare });
  await call("update_booking", { booking: bookings[0].handle, version: bookings[0].version, note: "Again." });
  await signIn(`${home}/activity`);
  await follow("Night shift");
  const older = await page.context().newPage();
  await older.goto(page.url());
  await page.getByLabel("delete", { exact: true }).uncheck();
  await press("Save the limits");
  await page.getByLabel("Reason").fill("It loops.");
  await press("Pause");
  await sees("sam paused it");
  await auditPage(page, "connection-paused");
  await assert.rejects(client.callTool({ name: "find_bookings", arguments: {} }), /paused this connection/);

  await actions(older).press("Save the limits");
  await actions(older).sees("Someone has changed the limits");
  await assert.rejects(client.callTool({ name: "find_bookings", arguments: {} }));
  await press("Resume");
  await sees("What it may do now");
  await call("find_bookings", {});
  assert.equal((await call("delete_booking", { booking: bookings[2].handle }, true)).error.code, "tool_disabled");
  assert.doesNotMatch(await page.getByText("Tools:").locator("..").innerText(), /delete_booking/);
  print("role", "acme", "owner", "viewer");
  await page.reload();
  assert.match(await page.getByText("Lost, since").locator("..").innerText(), /bookings\.write/);
  await follow("See what it has done");
  await sees(/Effects went from all to read, /);
  await sees("It loops.");
});

test("an admin who is only a viewer can restrict an owner's agent, and cannot widen it", async (context) => {
  const { print, run, home, page, signIn, press, sees } = await open(context);
  const { id } = run("token", "list", "--tenant", "acme")[0];
  print("role", "acme", "vic", "viewer");
  print("token", "pause", id, "--reason", "Under review.");
  await signIn(`${home}/connections/${id}`, "vic");
  await page.getByLabel("notify", { exact: true }).uncheck();
  await press("Save the limits");
  await page.getByLabel("notify", { exact: true }).check();
  await press("Save the limits");
  await sees("cannot give it more");
  await page.goto(`${home}/connections/${id}`);
  await press("Resume");
  await sees("cannot give it more");
  const { effects, pause } = run("token", "list", "--tenant", "acme")[0];
  assert.deepEqual([effects.includes("notify"), pause.reason], [false, "Under review."]);
});

test("every page says that agents are off, and who did it", async (context) => {
  const { home, page, refund, signIn, press, sees } = await open(context);
  const { link } = await refund(0);
  await signIn(`${home}/switch`);
  await page.getByLabel("Reason").fill("A bad release.");
  await press("Switch agents off");
  for (const url of [home, link, `${home}/activity`, `${home}/connections`, `${home}/nothing`]) {
    await page.goto(url);
    await sees(/sam switched them off.*A bad release\./s);
  }
});

test("a new connection is made once, works as its page says, and is revoked only on purpose", async (context) => {
  const { run, home, url, page, signIn, press, follow, sees } = await open(context);
  const made = () => run("token", "list").filter(({ label }) => label === "Reports");
  await signIn(`${home}/connections`);
  await page.getByText("New connection").click();
  await page.getByLabel("What it is for").fill("Reports");
  await press("Make its token");
  await sees("Choose at least one");
  assert.equal(await page.getByLabel("What it is for").inputValue(), "Reports");
  await page.getByLabel("bookings.read").check();
  await page.getByRole("button", { name: "Make its token" }).dblclick();
  const shown = () => page.locator(".notice pre").innerText();
  const token = await shown();
  await page.reload();
  assert.deepEqual([await shown(), made().length], [token, 1]);

  await sees(url.href);
  await page.getByText("Claude Code").click();
  const entry = JSON.parse(await page.locator("details details[open] pre").innerText()).mcpServers.booking;
  const [kind, headers] = [clients[0], { authorization: entry.headers.Authorization.replace("${MCP_TOKEN}", token) }];
  const client = new kind.Client({ name: "Reports", version: "1" });
  context.after(() => client.close());
  await client.connect(new kind.Http(new URL(entry.url), { requestInit: { headers } }));
  await caller(client)("find_bookings", {});

  await follow("Revoke this connection");
  await follow("Keep it");
  assert.equal(made()[0].revoked, false);
  await follow("Revoke this connection");
  await press("Revoke for good");
  await sees("Revoked.");
  assert.equal(made()[0].revoked, true);
});

test("a session that has ended returns to the same page, and exports no sign-in page", async (context) => {
  const { home, page, refund, signIn, key, press, follow, sees } = await open(context);
  const [{ link, confirm }, filtered] = [await refund(0), `${home}/activity?tool=token.create`];
  const signInAgain = async (url) => {
    await page.getByLabel("Console key").fill(key("sam"));
    await press("Sign in");
    await page.waitForURL(url);
  };
  page.on("download", () => assert.fail("it downloaded a file"));
  await signIn(filtered);
  await page.context().clearCookies();
  await follow("Export as CSV");
  await signInAgain(filtered);

  await page.goto(link);
  await page.context().clearCookies();
  await press("Approve");
  await sees("nothing was done");
  await follow("Sign in, and go back");
  await signInAgain(link);
  assert.equal((await confirm(true)).error.code, "approval_required");
});

test("the standard's own library verifies the webhook", async (context) => {
  const [secret, other] = ["a", "b"].map((letter) => `whsec_${Buffer.alloc(32, letter).toString("base64")}`);
  let deliver;
  const delivered = new Promise((resolve) => (deliver = resolve));
  const port = await listen(context, async (request, response) => {
    deliver([await text(request), request.headers]);
    response.end();
  });
  const flags = ["--webhook-url", `http://127.0.0.1:${port}`, "--webhook-secret", secret, "--webhook-content"];
  const { link } = await (await open(context, { flags })).refund(0, "Désolés ☂");
  const [body, headers] = await delivered;
  const { data } = new Webhook(secret).verify(body, headers);
  assert.deepEqual([data.url, data.content.body.endsWith("Désolés ☂")], [link, true]);
  assert.throws(() => new Webhook(other).verify(body, headers));
});

test("the README's tour has something waiting, and its agent confirms it", async (context) => {
  const tour = spawn(process.argv[2], ["tour"], { env: {} });
  context.after(() => tour.kill("SIGINT"));
  const [lines, page] = [createInterface(tour.stdout)[Symbol.asyncIterator](), await newPage(context)];
  const line = async () => (await lines.next()).value;
  assert.match(await line(), /^An agent asks/);
  await page.goto((await line()).replace("Open ", ""));
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("link", { name: "Refund 40.00 EUR" }).click();
  await page.getByRole("button", { name: "Approve" }).waitFor();
  if (process.env.SCREENSHOTS) {
    await page.setViewportSize({ width: 1000, height: 720 });
    await page.screenshot({ path: join(process.env.SCREENSHOTS, "console.png"), fullPage: true });
  }
  await page.getByRole("button", { name: "Approve" }).click();
  assert.match(await line(), /^The agent confirmed/);
});
