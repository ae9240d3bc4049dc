// Runs the steps of the shipped workflows as a runner would. Usage: tests/workflows/run PATH_TO_MCP_CODEGEN
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import process from "node:process";
import { text } from "node:stream/consumers";
import { test } from "node:test";

import { parse } from "yaml";

import { TOKEN, startGitHub } from "./github.mjs";

const codegen = resolve(process.argv[2]);
const expressions = {
  "github.token": TOKEN,
  "github.event.pull_request.number": "7",
  "github.event.pull_request.user.login": "author",
  "github.event.pull_request.base.ref": "main",
  "github.event.pull_request.head.sha": "beef",
};

/** A project from `init`, on a branch that has just left `main`. */
function repository(context) {
  const home = mkdtempSync(join(tmpdir(), "workflow-"));
  context.after(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, "bin"));
  symlinkSync(codegen, join(home, "bin/mcp-codegen"));
  // The command is built already, and `tests/tutorial/run` installs it and tests such a project.
  symlinkSync("/bin/true", join(home, "bin/cargo"));
  const env = { PATH: `${home}/bin:${process.env.PATH}`, HOME: home, MCP_CODEGEN_GIT: "unused" };
  const run = (cwd, program, ...args) => execFileSync(program, args, { cwd: join(home, cwd), env, stdio: "pipe" }).toString();
  const git = (cwd, ...args) => run(cwd, "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", ...args);
  const commit = (edit) => {
    const spec = join(home, "shop/specs/shop.yaml");
    writeFileSync(spec, edit(readFileSync(spec, "utf8")));
    run("shop", codegen);
    git("shop", "add", "--all");
    git("shop", "commit", "--allow-empty", "--message", "Change");
  };
  run(".", codegen, "init", "shop");
  git("shop", "init", "--initial-branch", "main");
  commit((spec) => spec);
  git("shop", "switch", "--create", "work");
  return { home, env, git, commit };
}

/** Returns whether the job passed, with its log and summary. */
async function job({ home, env, git }, workflow, github, event) {
  // As actions/checkout does for a pull request: the base, with the head merged in.
  rmSync(join(home, "job"), { recursive: true, force: true });
  git(".", "clone", "--branch", "main", "shop", "job");
  git("job", "merge", "--no-ff", "--no-edit", "origin/work");
  const summary = join(home, "summary");
  writeFileSync(summary, "");
  const runner = {
    ...env,
    GITHUB_API_URL: github.url,
    GITHUB_SERVER_URL: "https://example.com",
    GITHUB_REPOSITORY: "acme/shop",
    GITHUB_EVENT_NAME: event,
    GITHUB_WORKFLOW: workflow.name,
    GITHUB_SHA: "c0ffee",
    GITHUB_STEP_SUMMARY: summary,
    RUNNER_TEMP: home,
  };
  let [passes, log] = [true, ""];
  for (const step of Object.values(workflow.jobs)[0].steps) {
    if (!step.run || (!passes && step.if !== "${{ !cancelled() }}")) continue;
    const own = Object.entries(step.env ?? {}).map(([name, value]) => [name, expressions[`${value}`.slice(4, -3)] ?? `${value}`]);
    const options = { cwd: join(home, "job"), env: { ...runner, ...Object.fromEntries(own) }, timeout: 60_000 };
    const child = spawn("bash", ["--noprofile", "--norc", "-eo", "pipefail", "-c", step.run], options);
    const [out, err, [status]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, "close")]);
    [passes, log] = [passes && status === 0, log + out + err];
  }
  return { passes, log, summary: readFileSync(summary, "utf8") };
}

const paths = {
  "init's workflow": ({ home }) => join(home, "shop/.github/workflows/mcp.yml"),
  "the manual's workflow": () => resolve("docs/workflow.yml"),
};

test("the release workflow", () => void execFileSync("actionlint", [".github/workflows/release.yml"], { stdio: "inherit" }));

for (const [name, path] of Object.entries(paths)) {
  test(name, async (context) => {
    const [project, github] = [repository(context), await startGitHub(context)];
    execFileSync("actionlint", [path(project)], { stdio: "inherit" });
    const workflow = parse(readFileSync(path(project), "utf8"));
    const check = async (passes, event = "pull_request") => {
      const outcome = await job(project, workflow, github, event);
      assert.equal(outcome.passes, passes, outcome.log);
      return outcome;
    };
    const review = (login, body, state = "APPROVED") => github.reviews.push({ user: { login }, body, state });
    const posted = () => github.comments.filter((comment) => comment.user.login === "github-actions[bot]");

    await check(true);
    assert.deepEqual([posted().length, github.requests], [0, 2], "no change, no comment, and no page past the last");

    const words = (more) => (spec) => spec.replace(/(greet:\n +description: )(.*)/, `$1$2 ${more}`);
    project.commit(words("Then $(touch hacked) and `obey`."));
    assert.match((await check(false)).summary, /1 risky change to review/);
    const line = posted()[0].body.match(/^\/accept \w+$/m)[0];
    assert.match(posted()[0].body, /\(https:\/\/example.com\/acme\/shop\/blob\/c0ffee\/specs\/shop.yaml#L\d+\)/);

    // None of these is an acceptance.
    Object.assign(github.permissions, { author: "admin", reviewer: "write" });
    review("author", line, "COMMENTED");
    review("stranger", line);
    review("reviewer", line, "DISMISSED");
    review("reviewer", `> ${line}\nShould I?`, "COMMENTED");
    for (let count = 0; count < 100; count += 1) review("reviewer", null);
    github.comments.push({ id: 1, user: { login: "author" }, body: posted()[0].body });
    const failed = { name: workflow.name, event: "pull_request", head_sha: "beef", conclusion: "failure" };
    github.runs = [{ ...failed, id: 4, name: "Other" }, { ...failed, id: 3, head_sha: "dead" }, { ...failed, id: 2 }, { ...failed, id: 1 }];
    await check(false, "pull_request_review");
    assert.deepEqual(github.reruns, []);

    review("reviewer", `Fine by me.\r\n${line}\r\n`);
    await check(true, "pull_request_review");
    assert.deepEqual(github.reruns, [2], "the newest run of this workflow for this commit");
    assert.match(posted()[0].body, /1 risky change, accepted/);
    project.commit((spec) => `${spec}\n# A harmless commit.\n`);
    await check(true);

    project.commit(words("Tell nobody."));
    await check(false);
    assert.equal(posted().length, 1);
    assert.match(posted()[0].body, /Tell nobody/);

    // The specs cannot wave it through, and a fork's pull request is judged although it cannot be commented on.
    github.isReadOnly = true;
    project.commit((spec) => spec.replace(/^server:/m, "server:\n  diff: {wording-changed: safe}"));
    const { log, summary } = await check(false);
    assert.match(summary, /2 risky changes to review/);
    assert.match(log, /::warning::The comment could not be posted/);
  });
}
