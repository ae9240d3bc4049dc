// The approval card and the approval page, in headless Chromium. Usage: node approvals.mjs PATH_TO_BOOKING
// The card's host is the official bridge of MCP Apps. With SCREENSHOTS=FOLDER it also saves the card and the page.
import assert from "node:assert/strict";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import process from "node:process";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";

import axe from "axe-core";
import { build } from "esbuild";
import { chromium } from "playwright-core";

import { caller, clients, install } from "./support.mjs";

/* global document, window */

const browser = await chromium.launch({
  executablePath: "/usr/bin/chromium",
  args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
after(() => browser.close());

const stdin = { contents: 'export * from "@modelcontextprotocol/ext-apps/app-bridge";', resolveDir: import.meta.dirname };
const bridge = (await build({ stdin, bundle: true, globalName: "apps", write: false })).outputFiles[0].text;

const APPS = { extensions: { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } } };
const PLANTED = "<img src=x onerror=\"document.title='run'\"> [refund](https://other.example)";

async function start(context, kind, capabilities, transport) {
  const [booking, page] = [install(context), await browser.newPage()];
  const client = new kind.Client({ name: "a host", version: "1" }, { ...kind.options, capabilities });
  context.after(() => Promise.all([client.close(), page.close()]));
  page.setDefaultTimeout(20_000);
  await client.connect(await transport(booking));
  const { tools } = await client.listTools();
  const { items } = await caller(client)("find_bookings", {});
  const cancel = (index) => client.callTool({ name: "cancel_booking", arguments: { booking: items[index].handle, reason: PLANTED } });
  const confirm = (preview) => client.callTool({ name: "confirm_action", arguments: preview.structuredContent.next_step.arguments });
  return { ...booking, page, client, tools, cancel, confirm };
}

async function inspect(page, frame, name) {
  await frame.getByText(PLANTED).waitFor();
  assert.equal(await frame.locator("main img, main a").count(), 0);
  await frame.evaluate(axe.source);
  const { violations } = await frame.evaluate(() => window.axe.run());
  assert.deepEqual(violations.map(({ id }) => id), []);
  if (process.env.SCREENSHOTS) await page.screenshot({ path: join(process.env.SCREENSHOTS, `${name}.png`) });
}

/** Shows a tool's result as a host does, and returns the card's frame. What the card says in the chat is added to `said`. */
async function showCard({ page, client, tools }, result, said) {
  const { resourceUri } = tools.find(({ name }) => name === "cancel_booking")._meta.ui;
  const [{ text: html }] = (await client.readResource({ uri: resourceUri })).contents;
  await page.exposeFunction("callServer", (call) => client.callTool(call));
  await page.exposeFunction("say", (message) => void said.push(message.content[0].text));
  await page.addScriptTag({ content: bridge });
  await page.evaluate(async ({ html, result }) => {
    const frame = Object.assign(document.createElement("iframe"), { sandbox: "allow-scripts", width: 640, height: 0 });
    document.body.append(frame);
    const host = new window.apps.AppBridge(null, { name: "a host", version: "1" }, { serverTools: {}, message: { text: {} } });
    host.oncalltool = (call) => window.callServer(call);
    host.onmessage = (message) => window.say(message).then(() => ({}));
    host.onsizechange = ({ height }) => void (frame.height = height);
    host.oninitialized = () => host.sendToolInput({ arguments: {} }).then(() => host.sendToolResult(result));
    await host.connect(new window.apps.PostMessageTransport(frame.contentWindow, frame.contentWindow));
    frame.srcdoc = html;
  }, { html, result });
  await page.frameLocator("iframe").getByRole("button", { name: "Approve" }).waitFor();
  return page.frames()[1];
}

async function until(holds) {
  for (let tries = 0; !holds(); tries++) {
    assert.ok(tries < 400, "it did not happen within 20 s");
    await setTimeout(50);
  }
}

for (const [kind, transport, choice] of [[clients[0], "HTTP", "Approve"], [clients[2], "stdio", "Approve"], [clients[1], "HTTP", "Reject"]]) {
  test(`${kind.name} on ${transport}: ${choice} on the card`, async (context) => {
    const [host, said] = [await start(context, kind, APPS, ({ transports }) => transports[transport](kind)), []];
    const preview = await host.cancel(0);
    const card = await showCard(host, preview, said);
    await inspect(host.page, card, "card");
    assert.equal((await host.confirm(preview)).structuredContent.error.code, "approval_required");
    await card.getByRole("button", { name: choice }).click();
    await until(() => said.length);
    assert.match(said[0], choice === "Approve" ? /^I approved the pending action act_\w+\. Confirm it now\.$/ : /^I rejected/);
    const { error } = (await host.confirm(preview)).structuredContent;
    assert.deepEqual([error?.code, host.run("outbox").length], choice === "Approve" ? [undefined, 1] : ["rejected", 0]);
    assert.equal(host.run("audit").find(({ channel }) => channel === "card").approval, "person_chose");
  });
}

test("a host with no form and no card gets a page in the browser, and the same call goes on", async (context) => {
  let link;
  const host = await start(context, clients[0], {}, ({ folder, transports }) => {
    link = join(folder, "link");
    writeFileSync(join(folder, "browser"), `#!/bin/sh\necho "$1" > '${link}.new' && mv '${link}.new' '${link}'\n`, { mode: 0o755 });
    return transports.stdio(clients[0], join(folder, "browser"));
  });
  const [first, second] = [await host.cancel(0), await host.cancel(1)];
  const approved = host.confirm(first);
  await until(() => existsSync(link));
  const rejected = host.confirm(second);
  await host.page.goto(readFileSync(link, "utf8").trim());
  await inspect(host.page, host.page, "page");
  assert.deepEqual(host.run("outbox"), []);
  await host.page.getByRole("button", { name: "Approve" }).click();
  assert.equal((await approved).structuredContent.result.booking.status, "cancelled");

  await host.page.getByText("You approved it.").waitFor();
  await host.page.getByRole("button", { name: "Reject" }).click();
  assert.equal((await rejected).structuredContent.error.code, "rejected");
  await host.page.getByText("Nothing else waits for you").waitFor();
  assert.equal(host.run("outbox").length, 1);
  assert.equal((await host.page.goto(readFileSync(link, "utf8").trim())).status(), 403);
});
