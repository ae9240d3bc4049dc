// Exports to a collector that speaks only TLS. Usage: node telemetry.mjs PATH_TO_TEST_LAB
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:https";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { caller, clients } from "./support.mjs";

for (const isTrusted of [true, false]) {
  test(isTrusted ? "spans and metrics arrive" : "an unknown certificate is logged", async (context) => {
    const cwd = mkdtempSync(join(tmpdir(), "otlp-"));
    context.after(() => rmSync(cwd, { recursive: true }));
    const request = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=collector";
    const extensions = "-addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE";
    execFileSync("openssl", `${request} ${extensions}`.split(" "), { cwd, stdio: "ignore" });
    const [key, cert, exported] = [readFileSync(join(cwd, "key")), readFileSync(join(cwd, "cert")), {}];
    const collector = createServer({ key, cert }, async (request, response) => {
      exported[request.url] = await text(request);
      response.end();
    }).listen(0, "127.0.0.1");
    await once(collector, "listening");
    context.after(() => collector.close().closeAllConnections());

    const env = { DATABASE_URL: "sqlite://lab.db", MCP_TOKEN: "key-paid", MCP_ROOT: cwd, LAB_KEY: "none" };
    env.OTEL_EXPORTER_OTLP_ENDPOINT = `https://127.0.0.1:${collector.address().port}`;
    if (isTrusted) env.SSL_CERT_FILE = "cert";
    const { Client, Stdio } = clients[0];
    const client = new Client({ name: "telemetry", version: "1" });
    const transport = new Stdio({ command: resolve(process.argv[2]), cwd, env, stderr: "pipe" });
    const log = text(transport.stderr);
    await client.connect(transport);
    await caller(client)("list_items", {});
    await client.close();

    assert.equal((await log).includes("cannot reach its collector"), !isTrusted, await log);
    assert.equal(exported["/v1/traces"]?.includes("tools/call list_items") ?? false, isTrusted);
    assert.equal(exported["/v1/metrics"]?.includes("mcp.server.operation.duration") ?? false, isTrusted);
  });
}
