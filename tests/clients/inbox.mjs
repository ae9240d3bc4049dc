// An approver at a phone works through the actions of a bound API and a forwarded server. Usage: node inbox.mjs PATH_TO_MCP_CODEGEN
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { fileURLToPath, URL } from "node:url";

import { actions, audit, newPage } from "./chromium.mjs";
import { caller, clients, confirmation } from "./support.mjs";

const files = fileURLToPath(new URL("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js", import.meta.url));
const spec = `spec: 1
server: {name: shop, rate_limits: {previews: 1000, writes: 1000}}
env: {SHOP_URL: string}
permissions: {use: Use it.}
upstreams: {shop: {url: "{SHOP_URL}"}, files: {command: ${JSON.stringify([process.execPath, files, "."])}}}
entities:
  Order: {prefix: ord, id: {id: integer}, fields: {customer: string, total: integer}, http: {load: "GET /orders/{id}", upstream: shop}}
tools:
  refund:
    description: Pays part of an order back to its customer.
    summary: Refund {amount} cents to {target.customer}
    effect: notify
    approval: operator
    permission: use
    target: Order
    input: {amount: {type: integer, title: Amount in cents}}
    http: {upstream: shop, call: "POST /orders/{order}/refunds"}
  invite:
    description: Emails an invitation to the shop.
    effect: notify
    permission: use
    input: {email: {type: string, title: Email address, description: Who gets the invitation.}}
    http: {upstream: shop, call: "PUT /invitations/{email}"}
  write_file:
    description: Replaces a file.
    summary: Replace {path}
    effect: notify
    permission: use
    input: {path: string, content: string}
    forward: {upstream: files, tool: write_file}
`;

async function open(context) {
  const shop = { status: 200, isSlow: false, totals: {}, writes: [] };
  const api = createServer((request, response) => {
    const id = Number(request.url.split("/")[2]);
    if (request.method !== "GET") shop.writes.push(request.url);
    const body = request.method === "GET" ? { id, customer: `Customer ${id}`, total: shop.totals[id] ?? 9000 } : {};
    if (!shop.isSlow) response.writeHead(request.method === "GET" ? 200 : shop.status).end(JSON.stringify(body));
  }).listen(0, "127.0.0.1");
  context.after(() => api.close().closeAllConnections());
  await once(api, "listening");

  const cwd = mkdtempSync(join(tmpdir(), "shop-"));
  mkdirSync(join(cwd, "specs"));
  writeFileSync(join(cwd, "specs/shop.yaml"), spec);
  const [command, env] = [resolve(process.argv[2]), { SHOP_URL: `http://127.0.0.1:${api.address().port}`, MCP_LEDGER: "ledger" }];
  const print = (...words) => execFileSync(command, ["serve", "shop", ...words], { cwd, env, encoding: "utf8", stdio: "pipe" }).trim();
  const token = print("token", "create", "--tenant", "acme", "--person", "ann", "--label", "Support bot");
  const server = spawn(command, ["serve", "--log", "error", "--http", "0"], { cwd, env });
  context.after(async () => {
    server.kill("SIGKILL");
    await once(server, "exit");
    rmSync(cwd, { recursive: true });
  });
  const url = new URL((await once(createInterface(server.stderr), "line"))[0].split(" ")[1]);
  const client = new clients[0].Client({ name: "Helpdesk", version: "1" });
  context.after(() => client.close());
  await client.connect(new clients[0].Http(url, { requestInit: { headers: { authorization: `Bearer ${token}` } } }));
  await client.listTools();

  const [call, home] = [caller(client), new URL("/console", url).href];
  const ask = async (tool, input) => {
    const preview = await call(tool, input);
    const confirm = (isError) => call("confirm_action", confirmation(preview), isError);
    const { pending_action: id, url: link } = (await confirm(true)).error.details;
    const status = async () => (await call("list_recent_changes", { limit: 100 })).actions.find((it) => it.pending_action === id).status;
    return { confirm, link, status };
  };
  const person = async (name) => {
    const page = await newPage(context, { viewport: { width: 360, height: 740 } });
    await actions(page).signIn(home, print("console", "key", "create", "--tenant", "acme", "--person", name));
    return { page, ...actions(page) };
  };
  const refund = (order) => ask("refund", { order: `ord_${order}`, amount: 4000 });
  return { shop, print, token, home, call, ask, refund, person, ...(await person("sam")) };
}

test("thirty mixed actions are worked through from one to the next", async (context) => {
  const { shop, home, ask, refund, page, press, follow, sees } = await open(context);
  const asked = [];
  for (let number = 1; number <= 10; number++) {
    asked.push(await ask("invite", { email: `zoë+${number}@example.com` }));
    asked.push(await ask("write_file", { path: `note${number}.txt`, content: "Closed on Monday.\nOpen on Tuesday." }));
    asked.push(await refund(number));
  }
  await page.goto(home);
  await sees("Waiting (30)");
  const rows = await page.locator(".rows li").allInnerTexts();
  assert.equal(new Set(rows).size, 30);
  assert.doesNotMatch(rows.join(), /[{}]|%C3|POST/);
  await audit(page, "inbox-thirty");

  await page.locator(".headline").first().click();
  const approved = new Set();
  for (let left = 30; left > 0; left--) {
    await sees(`${left} waiting`);
    const link = page.url().split("?")[0];
    if ([30, 29, 10].includes(left)) await audit(page, `action-${left}-left`);
    if (left % 3 > 0) approved.add(link);
    await press(left % 3 > 0 ? "Approve" : "Reject");
  }
  await sees("None waiting");
  assert.equal(approved.size, 20);
  await follow("Inbox");
  await follow("Approved");
  assert.equal(await page.locator(".rows li").count(), 20);
  await audit(page, "inbox-approved");
  for (const { link, confirm, status } of asked) {
    await confirm(!approved.has(link));
    assert.equal(await status(), approved.has(link) ? "confirmed" : "rejected");
  }
  assert.equal(new Set(shop.writes).size, shop.writes.length);
  await follow("Over");
  assert.equal(await page.locator(".tag", { hasText: "Done" }).count(), 20);
  assert.doesNotMatch(await page.locator("main").innerText(), /[{}]/);
  await audit(page, "inbox-over");
  await follow("Activity");
  await audit(page, "activity-thirty");
});

test("an action is in the approver's words, with its request folded away", async (context) => {
  const { ask, refund, page } = await open(context);
  for (const [{ link }, words] of [
    [await refund(7), ["Refund 4000 cents to Customer 7", "Pays part of an order back", "ord_7", "Amount in cents\n4000"]],
    [await ask("invite", { email: "zoë+a@example.com" }), ["Email address", "Who gets the invitation.", "zoë+a@example.com"]],
  ]) {
    await page.goto(link);
    const shown = await page.locator("main").innerText();
    words.forEach((part) => assert.ok(shown.includes(part), `${part} in ${shown}`));
    assert.doesNotMatch(shown, /127\.0\.0\.1|%C3/);
    await page.getByText("The exact request").click();
    assert.match(await page.locator("details").innerText(), /127\.0\.0\.1/);
  }
});

test("a late answer, in another tab or by a double click, changes nothing and shows what happened", async (context) => {
  const { shop, refund, person, page, sees } = await open(context);
  const [first, second, kim] = [await refund(1), await refund(2), await person("kim")];
  await Promise.all([page.goto(first.link), kim.page.goto(first.link)]);
  const late = await kim.page.context().newPage();
  await late.goto(first.link);
  await page.getByRole("button", { name: "Approve" }).dblclick({ delay: 60 });
  await sees("Here is the next action");
  assert.equal(await second.status(), "awaiting_approval");
  await kim.press("Approve");
  await kim.sees("Approved by sam");
  await first.confirm();
  await actions(late).press("Reject");
  for (const words of ["Your answer changed nothing", "Refund 4000 cents to Customer 1", "Done.", /Approved by\s*sam/]) {
    await actions(late).sees(words);
  }
  await audit(late, "action-done");
  assert.deepEqual([await first.status(), shop.writes.length], ["confirmed", 1]);
});

test("the page and the agent both say what the service made of it", async (context) => {
  const { shop, refund, page, press, sees } = await open(context);
  for (const [answer, words, status] of [
    [402, /Refused by the service.*402/s, "refused"],
    [500, "Not known.", "outcome_unknown"],
    [429, "One try has done nothing", "approved"],
  ]) {
    const action = await refund(answer);
    await page.goto(action.link);
    await press("Approve");
    await sees("Approved by sam");
    shop.status = answer;
    await action.confirm(true);
    await page.reload();
    await sees(words);
    await audit(page, `action-${answer}`);
    assert.equal(await action.status(), status);
    shop.status = 200;
    await action.confirm(status !== "approved");
  }
  assert.equal(shop.writes.length, 4);
});

test("an edited record or a revoked connection puts an action out of date for everyone", async (context) => {
  const { shop, print, token, home, refund, page, follow, sees } = await open(context);
  const [polled, confirmed] = [await refund(1), await refund(2), await refund(3), await refund(4)];
  shop.totals = { 1: 1, 2: 1, 3: 1 };
  assert.equal((await confirmed.confirm(true)).error.code, "changed_since_preview");
  await page.goto(home);
  await sees("Waiting (2)");
  assert.equal(await page.locator(".tag", { hasText: "Out of date" }).count(), 2);
  assert.equal(await polled.status(), "replaced");
  print("token", "revoke", token);
  await page.reload();
  await sees("Nothing is waiting");
  await follow("Over");
  await follow("Customer 4");
  await sees("Its connection was revoked.");
});

test("a retry is the same action, a yes can be taken back, and an earlier no is shown", async (context) => {
  const { shop, home, call, refund, page, press, follow, sees } = await open(context);
  const [first, retry] = [await refund(1), await refund(1)];
  assert.equal(first.link, retry.link);
  await page.goto(home);
  await sees("Waiting (1)");
  await follow("Customer 1");
  await press("Approve");
  await follow("Inbox");
  await follow("Approved");
  await follow("Customer 1");
  await page.getByLabel("Reason to reject").fill("It was paid in cash.");
  await press("Reject");
  await sees("Rejected by sam");
  assert.equal((await first.confirm(true)).error.code, "rejected");

  await page.goto((await refund(1)).link);
  await sees(/sam rejected the same call.*It was paid in cash\./);
  await audit(page, "action-rejected-before");
  await press("Approve");
  await sees("Approved by sam");
  await call("confirm_action", confirmation(await call("refund", { order: "ord_1", amount: 4000 })));
  assert.equal(shop.writes.length, 1);
  for (const filter of ["tool=refund", "record=ord_1"]) {
    await page.goto(`${home}/activity?${filter}`);
    const log = await page.locator("main").innerText();
    assert.match(log, /ran refund.*approved refund.*rejected refund.*approved refund/s);
  }
});

test("a slow API holds no page for long", async (context) => {
  const { shop, home, refund, page, press, sees } = await open(context);
  const { link } = await refund(1);
  shop.isSlow = true;
  await page.goto(home);
  await sees("Customer 1");
  await page.goto(link);
  await sees("the service is slow");
  await press("Approve");
  await sees("Approved by sam");
});
