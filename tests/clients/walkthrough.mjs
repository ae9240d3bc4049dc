// Does for tests/wheel/run what a reader of docs/rest-apis.md does by hand.
// Usage: node walkthrough.mjs edit FILE DIFF, or node walkthrough.mjs STAGE COMMAND
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import process from "node:process";

import { attended, caller, clients, confirmation } from "./support.mjs";

const [stage, ...rest] = process.argv.slice(2);

function edit(path, diff) {
  const side = (other) => diff.split("\n").filter((line) => line[0] !== other).map((line) => line.slice(1)).join("\n");
  const text = readFileSync(path, "utf8");
  assert.ok(text.includes(side("+")), `${path} is not as the manual shows it:\n${text}`);
  writeFileSync(path, text.replace(side("+"), side("-")));
}

const order = async (call) => call("get_order", { order_id: 1 });
const stages = {
  async imported(call) {
    const preview = await call("refund_order", { order_id: 1, cents: 900 });
    assert.equal((await order(call)).refunded, 0);
    await call("confirm_action", confirmation(preview));
    await call("confirm_action", confirmation(preview), true);
    const { note, ...others } = await order(call);
    assert.deepEqual([note.untrusted_text, others], ["Leave it at the door.", { id: 1, card: "4242", refunded: 900 }]);
  },
  async curated(call) {
    await call("give_back", { order_id: 1, cents: 5001 }, true);
    const { card, note } = await order(call);
    assert.deepEqual([card, note.untrusted_text], [undefined, "Leave it at the door."]);
  },
  async updated(call) {
    await stages.curated(call);
    await call("give_back", { order_id: 1, cents: 100, notify: false }, true);
    const preview = await call("give_back", { order_id: 1, cents: 100, reason: "Late." });
    const { result } = await call("confirm_action", confirmation(preview));
    assert.deepEqual([result.refunded, result.fraud_score], [100, undefined]);
  },
};

if (stage === "edit") {
  edit(...rest);
} else {
  const { Stdio } = clients[0];
  const client = attended("walkthrough");
  await client.connect(new Stdio({ command: "bash", args: ["-c", rest[0]], env: process.env }));
  await client.listTools();
  await stages[stage](caller(client)).finally(() => client.close());
}
