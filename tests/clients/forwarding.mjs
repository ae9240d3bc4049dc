// Puts the guards in front of other people's MCP servers, and calls them with the official client.
// Usage: node forwarding.mjs PATH_TO_PROGRAMS PYTHON_WITH_FASTMCP
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath, URL } from "node:url";

import { attended, caller, clients, confirmation } from "./support.mjs";

const [programs, python] = process.argv.slice(2).map((path) => resolve(path));
const codegen = join(programs, "mcp-codegen");
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

async function connect(context, kind, cwd, command, args, env) {
  const client = attended("forwarding", kind);
  context.after(() => client.close());
  await client.connect(new kind.Stdio({ command, args, cwd, stderr: "ignore", env: { ...process.env, MCP_LEDGER: "ledger.sqlite3", ...env } }));
  const call = caller(client);
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const text = async (name, input) => (await client.callTool({ name, arguments: input })).content[0].text;
  return { client, tools, call, text, confirm: (preview, isError) => call("confirm_action", confirmation(preview), isError) };
}

function project(context, kind) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "forwarding-")));
  context.after(() => rmSync(cwd, { recursive: true }));
  const run = (...action) => execFileSync(codegen, action, { cwd, encoding: "utf8" });
  const edit = (file, old, text) => {
    const path = join(cwd, "specs/old", file);
    assert.match(readFileSync(path, "utf8"), old);
    writeFileSync(path, readFileSync(path, "utf8").replace(old, text));
  };
  return { cwd, run, edit, serve: (env) => connect(context, kind, cwd, codegen, ["serve", "old", "--allow-unreviewed"], env) };
}

for (const kind of [clients[0], clients[2]]) {
  test(`${kind.name}: the filesystem server`, async (context) => {
    const { cwd, run, edit, serve } = project(context, kind);
    const [root, path] = [join(cwd, "root"), join(cwd, "root/a.txt")];
    mkdirSync(root);
    const command = ["--", here("node_modules/.bin/mcp-server-filesystem"), root];
    run("import", "--name", "old", ...command);
    edit("tools.yaml", / {2}move_file:\n.*?\n\n/s, "");
    edit("tools.yaml", /( {2}edit_file:\n.*?effect:) delete/s, "$1 silent_write");
    assert.match(run("import", "--name", "old", "--update", "--check", ...command), /up to date/);
    const { client, tools, call, text, confirm } = await serve();

    const preview = await call("write_file", { path, content: "a" });
    assert.equal(existsSync(path), false);
    await confirm(preview);
    assert.equal(await text("read_text_file", { path }), "a");
    const doubling = { path, edits: [{ oldText: "a", newText: "aa" }] };
    await call("edit_file", doubling);
    assert.equal((await call("edit_file", doubling)).replayed, true);
    await confirm(preview, true);
    assert.equal(readFileSync(path, "utf8"), "aa");

    assert.ok(tools.includes("list_directory") && !tools.includes("move_file"));
    await assert.rejects(client.callTool({ name: "move_file", arguments: { source: path, destination: `${path}.moved` } }));
    assert.ok(existsSync(path));
    assert.match(JSON.stringify(await call("read_text_file", { path: join(root, "gone.txt") }, true)), /ENOENT/);
    writeFileSync(join(root, "dot.png"), "hi");
    const { content } = await client.callTool({ name: "read_media_file", arguments: { path: join(root, "dot.png") } });
    assert.deepEqual(content.at(-1), { type: "image", data: "aGk=", mimeType: "image/png" });
  });

  test(`${kind.name}: the memory server`, async (context) => {
    const { cwd, run, edit, serve } = project(context, kind);
    run("import", "--name", "old", "--", here("node_modules/.bin/mcp-server-memory"));
    edit("server.yaml", / {4}command:/, `    env: {MEMORY_FILE_PATH: "${cwd}/{caller.tenant}.jsonl"}\n    command:`);
    const { call, text, confirm } = await serve();
    const entities = [{ name: "Ada", entityType: "person", observations: ["Counts."] }];
    await confirm(await call("create_entities", { entities }));
    assert.deepEqual(JSON.parse(await text("read_graph", {})), { entities, relations: [] });
  });

  for (const transport of ["stdio", "http"]) {
    test(`${kind.name}: a FastMCP server on ${transport}`, async (context) => {
      const { cwd, run, serve } = project(context, kind);
      let source = ["--", python, here("python/fastmcp_server.py")];
      if (transport === "http") {
        const free = createServer().listen(0, "127.0.0.1");
        await once(free, "listening");
        const url = `http://127.0.0.1:${free.address().port}/mcp`;
        await once(free.close(), "close");
        const server = spawn(python, [source[2], new URL(url).port], { stdio: "ignore" });
        context.after(() => server.kill());
        for (let tries = 0; tries < 300 && !(await globalThis.fetch(url).catch(() => false)); tries++) await setTimeout(100);
        source = [url, "--header", "Authorization: Bearer open-sesame"];
      }
      run("import", "--name", "old", ...source);
      assert.doesNotMatch(readFileSync(join(cwd, "specs/old/server.yaml")) + readFileSync(join(cwd, "specs/old/imported/source.yaml")), /open-sesame/);
      const { client, call, text, confirm } = await serve({ OLD_TOKEN: "open-sesame" });

      assert.equal(await text("total", {}), "0");
      const preview = await call("deposit", { cents: 5 });
      await confirm(preview);
      await confirm(preview, true);
      assert.deepEqual(await call("total", {}), { result: 5 });
      assert.match(JSON.stringify(await confirm(await call("deposit", { cents: -1 }), true)), /Only a positive amount/);

      const [steps, audit] = [[], { name: "audit", arguments: {} }];
      const options = { onprogress: ({ progress }) => steps.push(progress) };
      await (kind === clients[0] ? client.callTool(audit, undefined, options) : client.callTool(audit, options));
      assert.deepEqual(steps, [1, 2]);
    });
  }

  test(`${kind.name}: an rmcp server in the same process`, async (context) => {
    const { client, call, text, confirm } = await connect(context, kind, project(context).cwd, join(programs, "library"), ["serve"]);
    assert.equal(await text("find_books", { text: "s" }), "Persuasion\nSense and Sensibility");
    const preview = await call("discard_book", { title: "Emma" });
    await assert.rejects(client.callTool({ name: "clear", arguments: {} }));
    assert.deepEqual(await call("count_books", {}), { count: 3 });
    await confirm(preview);
    assert.deepEqual(await call("count_books", {}), { count: 2 });
  });
}
