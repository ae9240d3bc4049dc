// Ordinary work through the real git and filesystem servers and a real Meilisearch. Each is then asked what it holds.
// Usage: tests/with/meilisearch node workday.mjs PATH_TO_MCP_CODEGEN PATH_TO_MCP_SERVER_GIT
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { fileURLToPath, URL } from "node:url";

import { attended, caller, clients, confirmation } from "./support.mjs";

const [codegen, gitServer] = process.argv.slice(2).map((path) => resolve(path));
const here = (path) => fileURLToPath(new URL(path, import.meta.url));

function project(context) {
  const cwd = realpathSync(mkdtempSync(join(tmpdir(), "workday-")));
  context.after(() => rmSync(cwd, { recursive: true }));
  const data = join(cwd, "data");
  mkdirSync(data);
  const importing = (command, silent) => {
    execFileSync(codegen, ["import", "--name", "old", "--", ...command], { cwd, stdio: "pipe" });
    const path = join(cwd, "specs/old/tools.yaml");
    for (const tool of silent) {
      writeFileSync(path, readFileSync(path, "utf8").replace(new RegExp(`(  ${tool}:\n.*?effect:) \\w+`, "s"), "$1 silent_write"));
    }
  };
  const serve = async () => {
    const client = attended("workday");
    context.after(() => client.close());
    const env = { ...process.env, MCP_DATA_HOME: cwd };
    await client.connect(new clients[0].Stdio({ command: codegen, args: ["serve", "--allow-unreviewed"], cwd, env, stderr: "ignore" }));
    // The client then holds each result to its schema.
    await client.listTools();
    const call = caller(client);
    return { call, confirm: async (tool, input) => (await call("confirm_action", confirmation(await call(tool, input)))).result };
  };
  return { cwd, data, importing, serve };
}

const freshKey = ({ error }) => {
  assert.equal(error.code, "ambiguous_repeat");
  return { idempotency_key: /"(again-\w+)"/.exec(error.hint)[1] };
};

test("git: stage, edit, stage again, commit, and go back and forth between branches", async (context) => {
  const { data, importing, serve } = project(context);
  const git = (...action) => execFileSync("git", ["-C", data, ...action], { encoding: "utf8" }).trim();
  git("init", "--quiet", "--initial-branch=main");
  git("config", "user.name", "Test");
  git("config", "user.email", "test@example.com");
  git("commit", "--quiet", "--allow-empty", "--message=Begin");
  importing([gitServer, "--repository", data], ["git_add", "git_commit", "git_checkout", "git_create_branch"]);
  const { call } = await serve();
  const inRepository = (tool, input, isError) => call(tool, { repo_path: data, ...input }, isError);

  await inRepository("git_create_branch", { branch_name: "work" });
  await inRepository("git_checkout", { branch_name: "work" });
  for (const text of ["draft", "final"]) {
    writeFileSync(join(data, "plan.txt"), text);
    await inRepository("git_add", { files: ["plan.txt"] });
  }
  await inRepository("git_commit", { message: "Plan" });
  assert.match((await inRepository("git_commit", { message: "Plan" })).replay_hint, /^Nothing ran now/);
  assert.deepEqual([git("show", "work:plan.txt"), git("rev-list", "--count", "work")], ["final", "2"]);

  await inRepository("git_checkout", { branch_name: "main" });
  const refusal = await inRepository("git_checkout", { branch_name: "work" }, true);
  assert.equal(git("branch", "--show-current"), "main");
  await inRepository("git_checkout", { branch_name: "work", ...freshKey(refusal) });
  assert.equal(git("branch", "--show-current"), "work");
  assert.match(JSON.stringify(await inRepository("git_log", {})), /Plan/);
});

test("files: write there and back, make a folder again, edit and move", async (context) => {
  const { data, importing, serve } = project(context);
  importing([here("node_modules/.bin/mcp-server-filesystem"), data], ["write_file", "create_directory", "edit_file"]);
  const { call, confirm } = await serve();
  const [path, folder] = [join(data, "list.txt"), join(data, "done")];
  for (const content of ["tea", "milk", "tea"]) {
    await call("write_file", { path, content });
    assert.equal(readFileSync(path, "utf8"), content);
  }
  await call("create_directory", { path: folder });
  rmSync(folder, { recursive: true });
  await call("create_directory", { path: folder });

  const more = { path, edits: [{ oldText: "tea", newText: "more tea" }] };
  await call("edit_file", more);
  await call("write_file", { path, content: "tea, Müller" });
  await call("edit_file", { ...more, ...freshKey(await call("edit_file", more, true)) });
  await confirm("move_file", { source: path, destination: join(folder, "list.txt") });
  assert.deepEqual([existsSync(path), readFileSync(join(folder, "list.txt"), "utf8")], [false, "more tea, Müller"]);
});

test("Meilisearch: add, list, edit and delete documents", async (context) => {
  const { cwd, serve } = project(context);
  mkdirSync(join(cwd, "specs"));
  copyFileSync(here("../cases/meilisearch.yaml"), join(cwd, "specs/search.yaml"));
  const { call, confirm } = await serve();
  const headers = { authorization: `Bearer ${process.env.MEILI_KEY}` };
  const stored = (id) => globalThis.fetch(`${process.env.MEILI_URL}/indexes/shop/documents/${id}`, { headers });
  const add = (product, isError) => call("add_product", { index: "shop", product }, isError);

  const story = "Teh sofa. " + "It is soft. ".repeat(30) + "The end.";
  await add({ id: 1, index: "elsewhere", name: "Sofa", price: 10, story, supplier: { cost: 4 } });
  assert.equal((await stored(1)).status, 200, "the write was answered before its task was done");
  await add({ id: 2, name: "Lamp", price: "ask" });
  await add({ id: "1790000000000000123", name: "Rug", price: 3 });
  assert.match(JSON.stringify(await add({ id: "not an id", name: "Mat" }, true)), /invalid_document_id/);

  const { items, left_out } = await call("list_products", { index: "shop" });
  assert.deepEqual(items.map((item) => item.handle), [1, 2, "1790000000000000123"].map((id) => `product_shop:${id}`));
  assert.deepEqual(left_out.map(({ path, kind }) => `${kind} ${path}`), ["cut items[0].story", "misfit items[1].price"]);
  assert.equal((await call("get_document", { index: "shop", id: "1790000000000000123" })).id, "1790000000000000123");

  const sofa = { product: items[0].handle, version: items[0].version };
  const start = items[0].story.untrusted_text.replace("Teh", "The");
  await call("edit_product", { ...sofa, story: start }, true);
  const rest = (await call("get_product", { product: sofa.product, text_offset: 200 })).product.story.untrusted_text;
  assert.equal((await call("edit_product", { ...sofa, story: start + rest, price: 12.5 })).product.price, 12.5);
  const whole = { id: 1, index: "elsewhere", name: "Sofa", price: 12.5, story: story.replace("Teh", "The"), supplier: { cost: 4 } };
  assert.deepEqual(await (await stored(1)).json(), whole);

  assert.equal((await confirm("delete_product", { product: items[1].handle })).deleted, items[1].handle);
  assert.equal((await stored(2)).status, 404);
  assert.ok((await call("queue_product", { index: "shop", product: { id: 4 } })).not_yet_done);
  assert.deepEqual((await call("list_recent_changes", { limit: 2 })).items.map((item) => item.outcome), ["accepted", "ok"]);
});
