import fs from 'node:fs';
import path from 'node:path';
import { findProgram, MissingProgram, ROOT } from '../../scripts/toolchain.mjs';
import { need } from './needs.ts';

const NAMES = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable', 'chrome', 'msedge'];
const OFF_PATH = [
  '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
  '/Applications/Chromium.app/Contents/MacOS/Chromium',
  'C:\\Program Files\\Google\\Chrome\\Application\\chrome.exe',
  'C:\\Program Files (x86)\\Microsoft\\Edge\\Application\\msedge.exe',
];

export function findBrowser() {
  const browser = process.env.PLNT_TEST_BROWSER ?? findProgram(...NAMES) ?? OFF_PATH.find(fs.existsSync);
  if (browser && fs.existsSync(browser)) return browser;
  throw new MissingProgram('Install Chromium or Chrome, or set PLNT_TEST_BROWSER to its path.');
}

/** Headless Chromium that reaches only 127.0.0.1. `context` is mocha's `this`, for skipping. */
export async function launchBrowser(context) {
  const executablePath = need(context, findBrowser);
  const { chromium } = await import('playwright-core');
  return chromium.launch({
    executablePath,
    args: [
      '--disable-background-networking',
      '--disable-component-update',
      '--disable-sync',
      '--disable-quic',
      '--disable-gpu',
      '--no-first-run',
      '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1',
    ],
  });
}

/** Saves a page or a locator as .cache/screenshots/NAME.png, and returns that path. */
export async function screenshot(target, name) {
  const file = path.join(ROOT, '.cache/screenshots', `${name}.png`);
  await target.screenshot({ path: file });
  return file;
}
