// Approves the action at $LINK, and then pauses its agent. It signs in with $KEY, or else at the app's own page.
// The Rust tests that start the servers run this.
import assert from "node:assert/strict";
import process from "node:process";
import { test } from "node:test";

import { actions, newPage } from "./chromium.mjs";

test("an approver follows a link, approves, and pauses the agent", async (context) => {
  const { LINK: link, KEY: key } = process.env;
  const page = await newPage(context, { ignoreHTTPSErrors: true });
  const { signIn, press, follow, sees } = actions(page);
  await (key ? signIn(link, key) : page.goto(link).then(() => follow("Sign in to the app")));
  await page.waitForURL(link);
  assert.equal((await page.context().cookies())[0].secure, link.startsWith("https"));
  await press("Approve");
  await sees("Approved by sam");
  await page.locator("dt:text('Agent') + dd a").click();
  await page.getByText("Set up a host").click();
  await sees(link.replace(/console.*/, "mcp"));
  await press("Pause");
  await sees("sam paused it");
});
