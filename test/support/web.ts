import assert from 'node:assert/strict';
import path from 'node:path';
import axe from 'axe-core';
import { build } from '../../esbuild.mjs';
import { launchBrowser, screenshot } from './browser.ts';
import { builtRoot, closeAll } from './runtime.ts';

const SIZES = { wide: { width: 1360, height: 860 }, narrow: { width: 375, height: 740 } };

let built;

/**
 * Gives a suite a browser, and each of its tests a fresh `web.page`. A test fails if the page throws or breaks its
 * content security policy.
 */
export function useWeb(suite) {
  suite.timeout(180_000);
  let browser, faults;
  const web = {
    role: (role, name, within = web.page) => within.getByRole(role, { name, exact: true }),
    click: (name, within?) => web.role('button', name, within).click(),
    sees: (text, within = web.page) => within.getByText(text).first().waitFor(),
    get dialog() {
      return web.page.getByRole('dialog');
    },
    /** Signs in to the console, and goes on to the page that is named. */
    async signIn({ url }, token, pageName?) {
      await web.page.goto(`${url}/console`);
      await web.page.getByLabel('Admin token or tenant key').fill(token);
      await web.click('Sign in');
      if (pageName) await web.role('link', pageName).click();
    },
    async send(text) {
      await web.role('textbox', 'Message').fill(text);
      await web.click('Send');
    },

    /** Saves the page narrow and dark, then wide and light, and checks each with axe-core and for overflow. */
    async look(name) {
      const { page } = web;
      await page.evaluate(`void (window.axe || (() => { ${axe.source} })())`);
      for (const [size, colorScheme] of [
        ['narrow', 'dark'],
        ['wide', 'light'],
      ]) {
        await page.setViewportSize(SIZES[size]);
        await page.emulateMedia({ colorScheme });
        await screenshot(page, `${name}-${size}`);
        assert.deepEqual(await page.evaluate(findFaults), [], `${name}, ${size}`);
      }
    },
  };

  suite.beforeAll(async function () {
    browser = await launchBrowser(this);
    const outdir = path.join(await builtRoot(), 'dist');
    assert.deepEqual(await (built ??= build({ outdir, only: ['console.js', 'playground.js'] })), {
      failed: [],
    });
  });
  suite.beforeEach(async () => {
    faults = [];
    web.page = await (await browser.newContext({ viewport: SIZES.wide, locale: 'en-US' })).newPage();
    web.page.on('pageerror', (error) => faults.push(error.stack));
    web.page.on(
      'console',
      (line) => /Content.Security.Policy/i.test(line.text()) && faults.push(line.text()),
    );
  });
  suite.afterEach(async function () {
    if (this.currentTest.isFailed()) await screenshot(web.page, 'web-failed');
    await web.page.context().close();
    await closeAll();
    assert.deepEqual(faults, []);
  });
  suite.afterAll(() => browser?.close());
  return web;
}

async function findFaults() {
  const { violations } = await window.axe.run(document, { preload: false });
  const boxes = document.querySelectorAll(
    'body, nav, dialog, .sheet-box, .scroll-box, .review-list, .welcome',
  );
  return [
    ...violations.flatMap(({ id, nodes }) =>
      nodes.map((node) => `${id}: ${node.html} ${node.any[0]?.message ?? ''}`),
    ),
    ...[...boxes]
      .filter((box) => box.scrollWidth > box.clientWidth)
      .map((box) => `too wide: ${box.tagName} ${box.className}`),
  ];
}
