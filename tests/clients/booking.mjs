// The official TypeScript clients against `booking serve`. Usage: node booking.mjs PATH_TO_BOOKING
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";

import { Client as Client2 } from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";

const command = resolve(process.argv[2]);
const clients = [
  ["sdk 1.x", Client1, Stdio1, {}, undefined],
  ["client 2.x", Client2, Stdio2, {}, "2025-11-25"],
  ["client 2.x, stateless", Client2, Stdio2, { versionNegotiation: { mode: { pin: "2026-07-28" } } }, "2026-07-28"],
];

for (const [name, Client, Transport, options, version] of clients) {
  test(name, async (context) => {
    const folder = mkdtempSync(join(tmpdir(), "booking-"));
    const env = { DATABASE_URL: `sqlite://${join(folder, "booking.db")}` };
    const run = (action) => JSON.parse(execFileSync(command, [action], { env }));
    const client = new Client({ name, version: "1" }, options);
    context.after(async () => {
      await client.close();
      rmSync(folder, { recursive: true });
    });
    await client.connect(new Transport({ command, args: ["serve"], env: { ...env, MCP_TOKEN: run("demo").acme } }));
    assert.equal(client.getNegotiatedProtocolVersion?.(), version);

    // Having listed them, the client holds every result to its tool's outputSchema.
    assert.equal((await client.listTools()).tools.length, 15);
    const call = async (tool, input, isError = false) => {
      const result = await client.callTool({ name: tool, arguments: input });
      assert.equal(result.isError ?? false, isError, result.content[0].text);
      return result.structuredContent;
    };

    const customer = (await call("find_customers", {})).items[0].handle;
    const draft = { customer, starts: "2100-01-07T10:00[Europe/Berlin]", price: "120.00 EUR" };
    const { booking } = await call("create_booking", draft);
    const { error } = await call("create_booking", { ...draft, price: "1.005 EUR" }, true);
    assert.deepEqual([error.code, error.details.faults[0].path], ["invalid_arguments", "price"]);

    const preview = await call("cancel_booking", { booking: booking.handle, reason: "The van broke down." });
    assert.deepEqual(run("outbox"), []);
    const { result } = await call("confirm_action", preview.next_step.arguments);
    assert.equal(result.booking.status, "cancelled");
    assert.deepEqual(run("outbox").map((email) => email.body), [preview.content.body]);
  });
}
