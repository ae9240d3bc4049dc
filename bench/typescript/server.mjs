// The read on the TypeScript SDK, over HTTP. Usage: node server.mjs --http PORT
import { createServer } from "node:http";
import process from "node:process";

import { localhostHostValidation, toNodeHandler } from "@modelcontextprotocol/node";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import * as z from "zod";

const status = z.enum(["pending", "confirmed", "cancelled"]);
const row = z.object({ id: z.int(), guest: z.string(), status, nights: z.int(), total_cents: z.int() });
const tool = {
  description: "Finds bookings by status and text.",
  annotations: { readOnlyHint: true },
  inputSchema: z.object({ status, limit: z.int().min(1).max(100), query: z.string() }),
  outputSchema: z.object({ rows: z.array(row) }),
};

function find({ status, limit }) {
  const rows = [];
  for (let id = 1; id <= Math.min(limit, 10); id++) {
    rows.push({ id, guest: `Guest ${id}`, status, nights: (id % 7) + 1, total_cents: id * 12500 });
  }
  return { content: [{ type: "text", text: JSON.stringify({ rows }) }], structuredContent: { rows } };
}

function server() {
  const built = new McpServer({ name: "bookings", version: "1" });
  built.registerTool("find_bookings_0", tool, find);
  return built;
}

const isLocal = localhostHostValidation();
const handle = toNodeHandler(createMcpHandler(server, { responseMode: "json" }));
createServer((request, response) => isLocal(request, response) && handle(request, response))
  .listen(Number(process.argv.at(-1)), "127.0.0.1");
