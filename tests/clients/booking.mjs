// The official TypeScript clients against `booking serve`. Usage: node booking.mjs PATH_TO_BOOKING
import assert from "node:assert/strict";
import { test } from "node:test";

import { Client as OldClient } from "sdk-1.12/client/index.js";
import { StreamableHTTPClientTransport as OldHttp } from "sdk-1.12/client/streamableHttp.js";

import { attended, caller, clients, install } from "./support.mjs";

for (const kind of clients) {
  for (const transport of ["stdio", "HTTP"]) {
    test(`${kind.name} on ${transport}`, async (context) => {
      const client = attended(kind.name, kind);
      context.after(() => client.close());
      const { run, transports } = install(context);
      await client.connect(await transports[transport](kind));
      assert.equal(client.getNegotiatedProtocolVersion?.(), kind.version);

      // Having listed them, the client holds every result to its tool's outputSchema.
      assert.equal((await client.listTools()).tools.length, 16);
      const call = caller(client);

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
}

for (const kind of clients) {
  for (const transport of ["stdio", "HTTP"]) {
    test(`${kind.name} on ${transport} asks its person`, async (context) => {
      const options = { ...kind.options, capabilities: { elicitation: {} } };
      const client = new kind.Client({ name: kind.name, version: "1" }, options);
      context.after(() => client.close());
      const answers = ["decline", "accept"];
      client.setRequestHandler(kind.elicitation, ({ params }) => {
        assert.match(params.message, /The van broke down/);
        return { action: answers.shift(), content: { approve: true } };
      });
      const { run, transports } = install(context);
      await client.connect(await transports[transport](kind));
      const call = caller(client);
      const [first, second] = (await call("find_bookings", {})).items;
      const cancel = async ({ handle }, isError) => {
        const preview = await call("cancel_booking", { booking: handle, reason: "The van broke down." });
        return call("confirm_action", preview.next_step.arguments, isError);
      };

      assert.equal((await cancel(first, true)).error.code, "rejected");
      assert.equal(run("outbox").length, 0);
      await cancel(second, false);
      assert.deepEqual([run("outbox").length, answers], [1, []]);
    });
  }
}

test("sdk 1.12 over HTTP reports no error", async (context) => {
  const [client, errors] = [new OldClient({ name: "sdk 1.12", version: "1" }), []];
  client.onerror = (error) => errors.push(error);
  const { run, approve, transports } = install(context);
  await client.connect(await transports.HTTP({ Http: OldHttp }));
  assert.equal((await client.listTools()).tools.length, 16);
  const call = caller(client);
  const [{ handle }] = (await call("find_bookings", {})).items;
  const preview = await call("cancel_booking", { booking: handle, reason: "The van broke down." });
  approve();
  await call("confirm_action", preview.next_step.arguments);
  assert.deepEqual([run("outbox").length, errors], [1, []]);
  await client.close();
});
