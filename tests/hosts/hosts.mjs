// Codex and Gemini CLI against the lab, with nobody at the keyboard. Usage: node hosts.mjs PATH_TO_TEST_LAB PATH_TO_MCP_CODEGEN
import assert from "node:assert/strict";
import { execFile, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { networkInterfaces, tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { promisify } from "node:util";

import { startModel } from "./model.mjs";

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "run this through tests/hosts/run");

const [lab, codegen] = process.argv.slice(2).map((path) => resolve(path));
const here = (path) => join(import.meta.dirname, path);
const image = readFileSync(here("dot.png")).toString("base64");

function write(path, text) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

/** Each writes the host's settings around what `mcp-codegen config` printed, and returns its command line and variables. */
const hosts = {
  codex(home, model, configuration, mode) {
    const settings = `model = "scripted"
model_provider = "scripted"
approval_policy = "never"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.scripted]
name = "scripted"
base_url = "${model}"
wire_api = "responses"
${configuration}required = true
default_tools_approval_mode = "approve"
`;
    write(join(home, ".codex/config.toml"), settings);
    return [["exec", "--skip-git-repo-check", "--sandbox", mode, "Go."], {}];
  },
  gemini(home, model, configuration) {
    const settings = {
      ...JSON.parse(configuration),
      general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      privacy: { usageStatisticsEnabled: false },
      telemetry: { enabled: false },
      security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
    };
    write(join(home, ".gemini/settings.json"), JSON.stringify(settings));
    return [["--yolo", "-m", "gemini-2.5-flash", "-p", "Go."], { GOOGLE_GEMINI_BASE_URL: model, GEMINI_API_KEY: "none" }];
  },
};

/** Returns the audit log, oldest first. */
async function drive(context, { host, mode, transport, flags = [] }, script) {
  const home = mkdtempSync(join(tmpdir(), "host-"));
  context.after(() => rmSync(home, { recursive: true, maxRetries: 5 }));
  const env = { PATH: process.env.PATH, HOME: home, MCP_TOKEN: "key-paid", MCP_ROOT: home, LAB_KEY: "none" };
  const DATABASE_URL = `sqlite://${home}/lab.db`;
  const command = join(home, "lab");
  writeFileSync(command, `#!/bin/sh\nBROWSER=false DATABASE_URL='${DATABASE_URL}' exec '${lab}' "$@" ${flags.join(" ")}\n`, { mode: 0o755 });
  let launch = ["--command", command];
  if (transport === "HTTP") {
    const server = spawn(command, ["serve", "--log", "warn", "--http", "0"], { env });
    context.after(() => server.kill());
    launch = ["--url", (await once(createInterface(server.stderr), "line"))[0].split(" ")[1]];
  }
  const configuration = execFileSync(codegen, ["--specs", here("../specs"), "config", host, "lab", ...launch]).toString();

  const model = await startModel(context, script);
  const [args, more] = hosts[host](home, model.url, configuration, mode);
  const running = promisify(execFile)(here(`node_modules/.bin/${host}`), args, { cwd: home, env: { ...env, ...more }, timeout: 120_000 });
  running.child.stdin.end();
  const { stderr } = await running;
  assert.ifError(model.outcome.error);
  assert.ok(model.outcome.isDone, stderr);
  return JSON.parse(execFileSync(lab, ["audit"], { env: { ...env, DATABASE_URL } })).reverse();
}

function* carryOut(tool, input = { how: "succeed" }) {
  const preview = yield [tool, input];
  const field = (name) => preview.match(new RegExp(`"${name}": ?"(.*?)"(,"|,\\\\n|})`))[1];
  return yield ["confirm_action", { confirm_token: field("confirm_token"), confirm_summary: field("confirm_summary") }];
}

// What each does with a question, and so what becomes of a tool that has `approval: confirm`.
const modes = [
  { host: "codex", mode: "danger-full-access", sends: null },
  { host: "codex", mode: "workspace-write", sends: null },
  { host: "codex", mode: "read-only", sends: null },
  { host: "codex", mode: "read-only", flags: ["--unattended"], sends: "not_asked" },
  { host: "gemini", mode: "yolo", sends: "not_asked" },
];

for (const mode of modes) {
  for (const transport of ["stdio", "HTTP"]) {
    test(`${[mode.host, mode.mode, ...(mode.flags ?? [])].join(" ")} on ${transport}`, async (context) => {
      const audit = await drive(context, { ...mode, transport }, function* (tools) {
        assert.ok(tools.some((name) => name.endsWith("slow_write")), `the last page of the list is not in: ${tools}`);
        assert.match(yield ["list_items", {}], /it_3/);
        assert.match(yield ["read", { how: "refuse" }], /Attempt 1 was refused.*list_items/);
        assert.doesNotMatch(yield ["list_items", { size: 1 }], /it_2/);
        assert.ok((yield ["draw", {}]).includes(image), "the image did not reach the model");
        assert.match(yield* carryOut("send"), mode.sends ? /"runs": ?2/ : /The client declined/);
        assert.match(yield* carryOut("sign"), /approval_required|The client declined/);
        assert.match(yield* carryOut("seal"), /An operator must approve/);
        assert.match(yield* carryOut("pay", { amount: "100.01 EUR" }), /approval_required|The client declined/);
        assert.match(yield* carryOut("pay", { amount: "100.00 EUR" }), /"runs": ?\d/);
      });
      const writes = audit.filter((entry) => entry.channel === "mcp").map((entry) => [entry.tool, entry.approval]);
      assert.deepEqual(writes, [...(mode.sends ? [["send", mode.sends]] : []), ["pay", "routine"]]);
      for (const { channel, person, approval } of audit.filter((entry) => entry.channel !== "mcp")) {
        assert.deepEqual([channel, person, approval.split("_")[0]], ["client", null, "client"]);
      }
    });
  }
}
