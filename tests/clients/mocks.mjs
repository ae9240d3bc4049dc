// Imports the official reference servers, and calls every tool of their mocks. Usage: node mocks.mjs PATH_TO_MCP_CODEGEN
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath, URL } from "node:url";

import { attended, caller, clients, confirmation } from "./support.mjs";

const codegen = resolve(process.argv[2]);

function sample(schema) {
  const object = () => Object.fromEntries((schema.required ?? []).map((name) => [name, sample(schema.properties[name])]));
  const kinds = { object, array: () => [sample(schema.items)], string: () => "a", boolean: () => true };
  return schema.enum?.[0] ?? kinds[schema.type]?.() ?? schema.minimum ?? 1;
}

const { Client, Stdio } = clients[0];

async function connect(context, client, command, args, cwd) {
  context.after(() => client.close());
  await client.connect(new Stdio({ command, args, cwd, stderr: "ignore" }));
  return { tools: (await client.listTools()).tools, call: caller(client) };
}

for (const name of ["filesystem", "memory", "everything"]) {
  test(name, async (context) => {
    const cwd = mkdtempSync(join(tmpdir(), "mock-"));
    context.after(() => rmSync(cwd, { recursive: true }));
    const program = fileURLToPath(new URL(`node_modules/.bin/mcp-server-${name}`, import.meta.url));
    const args = name === "filesystem" ? [cwd] : [];
    execFileSync(codegen, ["import", "--name", name, "--", program, ...args], { cwd });

    // The real server is only listed, never called.
    const real = await connect(context, new Client({ name: "mocks", version: "1" }), program, args, cwd);
    const { tools, call } = await connect(context, attended("mocks"), codegen, ["mock", name], cwd);
    assert.ok(real.tools.length > 5);
    for (const tool of real.tools) {
      const { inputSchema } = tools.find((mocked) => mocked.name === tool.name);
      assert.deepEqual(Object.keys(inputSchema.properties), Object.keys(tool.inputSchema.properties ?? {}));
      const answer = await call(tool.name, sample(tool.inputSchema));
      assert.equal(answer.status === "PREVIEW", !tool.annotations?.readOnlyHint);
      if (answer.status === "PREVIEW") {
        assert.equal((await call("confirm_action", confirmation(answer))).tool, tool.name);
      }
    }
  });
}
