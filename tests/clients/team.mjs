// Follows docs/team.md with a real Gitea as the provider and as the API, and asks Gitea itself who did what.
// Usage: tests/with/postgres tests/with/gitea node team.mjs PATH_TO_MCP_CODEGEN
/* global fetch */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import process from "node:process";
import { test } from "node:test";
import { URL } from "node:url";

import { actions, audit, newPage } from "./chromium.mjs";
import { beginSignIn, freePort } from "./signing-in.mjs";
import { caller, clients, confirmation } from "./support.mjs";

const { GITEA_URL, GITEA_ADMIN_TOKEN, MCP_TEST_POSTGRES, PATH } = process.env;
const PASSWORD = "only for this test 1!";

async function gitea(path, body, sudo = "keeper") {
  const headers = { authorization: `token ${GITEA_ADMIN_TOKEN}`, "content-type": "application/json", sudo };
  const response = await fetch(`${GITEA_URL}/api/v1${path}`, { method: body ? "POST" : "GET", headers, body: JSON.stringify(body) });
  assert.ok(response.ok, `${path}: ${response.status}`);
  return response.json();
}

async function deploy(context) {
  const [folder, port] = [mkdtempSync(join(tmpdir(), "team-")), await freePort(context)];
  // To a browser this is another site than Gitea's 127.0.0.1, as it would be in earnest.
  const origin = `http://localhost:${port}`;
  cpSync(new URL("../../examples/team", import.meta.url), folder, { recursive: true });
  const page = readFileSync(new URL("../../docs/team.md", import.meta.url), "utf8").replaceAll("https://mcp.example.com", origin);
  let steps = [...page.matchAll(/^```sh\n(.*?)^```/gms)].map(([, block]) => block).join("");
  steps = steps.replaceAll("https://git.example.com", GITEA_URL).replace(/postgres:\/\/\S+/, MCP_TEST_POSTGRES);
  const redirects = page.match(/http:\S+\/callback/g);
  for (const [index, name] of ["FIRST", "SECOND"].entries()) {
    const made = await gitea("/user/applications/oauth2", { name, redirect_uris: [redirects[index]], confidential_client: true });
    steps = steps.replace(`${name}_ID`, made.client_id).replace(`${name}_SECRET`, made.client_secret);
  }
  const env = { PATH: `${dirname(resolve(process.argv[2]))}:${PATH}`, PORT: port, HOME: folder };
  const docker = readFileSync(new URL("../with/no-docker", import.meta.url), "utf8");
  const run = (script) => execFileSync("bash", ["--norc", "-euc", docker + script], { cwd: folder, env, encoding: "utf8" });
  context.after(() => {
    process.kill(Number(readFileSync(join(folder, "pid"), "utf8")));
    rmSync(folder, { recursive: true });
  });
  assert.ok(run(steps).includes(`"url": "${origin}/mcp"`));
  return { origin, run };
}

async function atGitea(page, name) {
  await page.getByLabel("Username or Email Address").fill(name);
  await page.getByLabel("Password", { exact: true }).fill(PASSWORD);
  await page.keyboard.press("Enter");
  await actions(page).press("Authorize Application");
}

test("two people act as themselves, and a third is refused", async (context) => {
  for (const username of ["ann", "bob", "eve"]) {
    await gitea("/admin/users", { username, email: `${username}@example.com`, password: PASSWORD, must_change_password: false });
    await gitea("/user/repos", { name: "diary", private: true }, username);
  }
  await gitea("/user/repos", { name: "board" });
  await gitea("/repos/keeper/board/issues", { title: "Who is here?" });
  const [{ origin, run }, people] = [await deploy(context), {}];

  for (const [name, kind] of [["ann", clients[0]], ["bob", clients[2]]]) {
    const page = await newPage(context);
    const [finish, { press, sees }] = [await beginSignIn(context, kind, `${origin}/mcp`, page), actions(page)];
    await atGitea(page, name);
    await sees("act as you?");
    if (name === "ann") await audit(page, "consent");
    const call = caller((await finish()).client);

    const { error } = await call("search_repositories", {}, true);
    assert.equal(error.code, "account_needed");
    for (const other of Object.values(people)) assert.equal((await other.page.goto(error.details.url)).status(), 403);
    await page.goto(error.details.url);
    await press("Connect");
    await press("Authorize Application");
    await sees("Your agents can use it now");
    people[name] = { page, call };
  }

  const found = async (name) => (await people[name].call("search_repositories", {})).items;
  for (const [name, { call }] of Object.entries(people)) {
    const repositories = await found(name);
    assert.deepEqual(repositories.filter((it) => it.private).map((it) => it.full_name), [`${name}/diary`]);
    const repository = repositories.find((it) => it.full_name === "keeper/board").handle;
    await call("confirm_action", confirmation(await call("comment_on_issue", { repository, issue: 1, body: `I am ${name}.` })));
  }
  const comments = await gitea("/repos/keeper/board/issues/1/comments");
  assert.deepEqual(comments.map(({ user, body }) => [user.login, body]), [["ann", "I am ann."], ["bob", "I am bob."]]);
  const repository = (await found("ann")).find((it) => it.private).handle;
  assert.equal((await people.bob.call("comment_on_issue", { repository, issue: 1, body: "Hello." }, true)).error.code, "not_found");

  const stranger = await newPage(context);
  await beginSignIn(context, clients[1], `${origin}/mcp`, stranger);
  await atGitea(stranger, "eve");
  await actions(stranger).sees("eve@example.com, who has no role here");

  for (const name of ["accounts/gitea", "me", "members"]) {
    await people.ann.page.goto(`${origin}/console/${name}`);
    await audit(people.ann.page, name.split("/")[0]);
  }
  run("docker run --rm --env-file team.env gitea-mcp member remove bob@example.com");
  await assert.rejects(found("bob"));
  assert.ok((await found("ann")).length > 0);
});
