import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { URL } from "node:url";

import * as v2 from "@modelcontextprotocol/client";
import { StdioClientTransport as Stdio2 } from "@modelcontextprotocol/client/stdio";
import { Client as Client1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as Stdio1 } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as Http1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";

const second = { Client: v2.Client, Stdio: Stdio2, Http: v2.StreamableHTTPClientTransport, elicitation: "elicitation/create" };
const stateless = { versionNegotiation: { mode: { pin: "2026-07-28" } } };

export const clients = [
  { name: "sdk 1.x", Client: Client1, Stdio: Stdio1, Http: Http1, elicitation: ElicitRequestSchema },
  { name: "client 2.x", ...second, version: "2025-11-25" },
  { name: "client 2.x, stateless", ...second, version: "2026-07-28", options: stateless },
];

/** A client whose user says yes to every action. */
export function attended(name, kind = clients[0]) {
  const client = new kind.Client({ name, version: "1" }, { ...kind.options, capabilities: { elicitation: {} } });
  client.setRequestHandler(kind.elicitation, ({ params }) =>
    "approve" in params.requestedSchema.properties ? { action: "accept", content: { approve: true } } : { action: "cancel" });
  return client;
}

/** The `booking` program that the command line names, on a new database with the demo records. */
export function install(context) {
  const folder = mkdtempSync(join(tmpdir(), "booking-"));
  context.after(() => rmSync(folder, { recursive: true }));
  const command = resolve(process.argv[2]);
  const env = { DATABASE_URL: `sqlite://${join(folder, "booking.db")}` };
  const print = (...action) => execFileSync(command, action, { env, encoding: "utf8", stdio: "pipe" }).trim();
  const run = (...action) => JSON.parse(print(...action));
  const token = run("demo").acme;
  const approve = () => print("pending", "approve", run("pending", "list").at(-1).id, "--as", "sam");

  const listen = async (...flags) => {
    const server = spawn(command, ["serve", "--log", "warn", "--http", ...flags], { env });
    context.after(() => server.kill());
    const [line] = await once(createInterface(server.stderr), "line");
    assert.match(line, /^Serving /);
    return new URL(line.split(" ")[1]);
  };
  const transports = {
    stdio: ({ Stdio }, BROWSER = "false") => new Stdio({ command, args: ["serve"], env: { ...env, BROWSER, MCP_TOKEN: token } }),
    HTTP: async ({ Http }) =>
      new Http(await listen("0"), { requestInit: { headers: { authorization: `Bearer ${token}` } } }),
  };
  return { folder, print, run, approve, listen, transports, token };
}

export function caller(client) {
  return async (tool, input, isError = false) => {
    const result = await client.callTool({ name: tool, arguments: input });
    assert.equal(result.isError ?? false, isError, result.content[0].text);
    return result.structuredContent;
  };
}

/** The arguments of `confirm_action` for a preview. */
export const confirmation = ({ confirm_token, confirm_summary }) => ({ confirm_token, confirm_summary });
