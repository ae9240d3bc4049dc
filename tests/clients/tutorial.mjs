// The tutorial's last step, with the configuration that it wrote. Usage: node tutorial.mjs PROJECT
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import process from "node:process";
import { test } from "node:test";

import { attended, caller, clients, confirmation } from "./support.mjs";

process.chdir(process.argv[2]);

test("a customer is thanked once, after a preview", async (context) => {
  const { Stdio } = clients[0];
  const client = attended("tutorial");
  context.after(() => client.close());
  const { command, args } = JSON.parse(readFileSync(".mcp.json")).mcpServers.shop;
  await client.connect(new Stdio({ command, args, env: { MCP_LEDGER: "ledger.sqlite3" } }));
  await client.listTools();
  const call = caller(client);

  const preview = await call("thank_customer", { to: "ada@example.com", note: "Come again." });
  assert.equal(existsSync("outbox.txt"), false);
  await call("confirm_action", confirmation(preview));
  await call("confirm_action", confirmation(preview), true);
  assert.equal(readFileSync("outbox.txt", "utf8"), "ada@example.com\nThank you! Come again.\0");
});
