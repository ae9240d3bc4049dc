// Headless Chromium, which reaches only this machine. With SCREENSHOTS=FOLDER, each page that axe checks is saved there.
import assert from "node:assert/strict";
import { join } from "node:path";
import process from "node:process";
import { after } from "node:test";

import axe from "axe-core";
import { chromium } from "playwright-core";

/* global document, window */

const browser = await chromium.launch({
  executablePath: "/usr/bin/chromium",
  args: ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"],
});
after(() => browser.close());

export async function newPage(context, options = {}) {
  const tabs = await browser.newContext(options);
  context.after(() => tabs.close());
  tabs.setDefaultTimeout(20_000);
  return tabs.newPage();
}

export const actions = (page) => ({
  press: (name) => page.getByRole("button", { name }).click(),
  follow: (name) => page.getByRole("link", { name }).first().click(),
  sees: (words) => page.getByText(words).first().waitFor(),
  async signIn(link, key) {
    await page.goto(link);
    await page.getByLabel("Console key").fill(key);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Sign out" }).waitFor();
  },
});

/** Wide and narrow, light and dark. It leaves the page as narrow as a phone. */
export async function audit(page, name) {
  await page.evaluate(axe.source);
  for (const [size, width, height] of [["desktop", 1100, 720], ["phone", 360, 740]]) {
    for (const colorScheme of ["dark", "light"]) {
      await page.setViewportSize({ width, height });
      await page.emulateMedia({ colorScheme });
      const { violations, passes } = await page.evaluate(() => window.axe.run({ preload: false }));
      const where = `${name}-${size}-${colorScheme}`;
      assert.ok(passes.length > 10, where);
      assert.deepEqual(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`), [], where);
      assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width, `${where} scrolls sideways`);
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: join(process.env.SCREENSHOTS, `${where}.png`), fullPage: true });
      }
    }
  }
}
