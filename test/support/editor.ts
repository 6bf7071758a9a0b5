import path from 'node:path';
import { startCodeServer, writeSettings } from '../../scripts/code-server.ts';
import { codeServer } from '../../scripts/toolchain.mjs';
import { packExtension, stageExtension } from '../../scripts/vsix.ts';
import { findBrowser, launchBrowser, screenshot } from './browser.ts';
import { need } from './needs.ts';
import { scratch } from './scratch.ts';

/** Long enough for a window to open on a loaded two-core machine. */
export const EDITOR_TIMEOUT_MS = 300_000;

/** `marker` is the class that the workbench has in that theme. */
const THEMES = {
  dark: { id: 'Dark Modern', label: 'Dark Modern', marker: 'vs-dark' },
  light: { id: 'Light Modern', label: 'Light Modern', marker: 'vs' },
  'high-contrast': { id: 'Default High Contrast', label: 'Dark High Contrast', marker: 'hc-black' },
  'high-contrast-light': {
    id: 'Default High Contrast Light',
    label: 'Light High Contrast',
    marker: 'hc-light',
  },
};

let packaged;

/** The extension as it now is, packaged once for this process. */
function vsix() {
  return (packaged ??= (async () => {
    const [folder, file] = [scratch(), path.join(scratch(), 'plnt.vsix')];
    await stageExtension(folder, { portable: false });
    await packExtension(folder, file);
    return file;
  })());
}

/** Nothing of the developer's own, and so no real key: only PATH, a scratch home and `extra`. */
export function cleanEnvironment(extra = {}) {
  const HOME = scratch();
  return { PATH: process.env.PATH, LANG: 'C.UTF-8', HOME, PLNT_HOME: path.join(HOME, '.plnt'), ...extra };
}

/**
 * Real VS Code in a browser, with the packaged extension installed. `context` is mocha's `this`:
 * the test or suite is skipped if the editor or the browser can't be had.
 *
 * Options: `folder` (or a `.code-workspace` file; none if left out), `env`, `settings`, `theme`, `untrusted`, `viewport`.
 */
export async function openEditor(context, options = {}) {
  const { folder, settings, theme = 'dark', untrusted, viewport = { width: 1400, height: 900 } } = options;
  context.timeout(EDITOR_TIMEOUT_MS);
  need(context, findBrowser);
  need(context, codeServer);

  const profile = scratch();
  const env = cleanEnvironment(options.env);
  writeSettings(profile, {
    'security.workspace.trust.startupPrompt': 'never',
    'workbench.colorTheme': THEMES[theme].id,
    ...settings,
  });

  const server = await startCodeServer({
    profile,
    env,
    vsix: await vsix(),
    password: null,
    askForTrust: untrusted,
  });
  const browser = await launchBrowser(context);
  const page = await browser.newPage({ viewport });
  page.setDefaultTimeout(120_000);
  let themeClass = THEMES[theme].marker;
  // The window starts in a built-in theme, and has no theme file's class until extensions are known.
  const ready = () => page.locator(`.monaco-workbench.${themeClass}[class*="theme-defaults"]`).waitFor();

  const editor = {
    page,
    /** The editor's PLNT_HOME. */
    home: env.PLNT_HOME,
    /** Holds the editor's settings, logs and installed extensions. */
    profile,
    /** The content of plnt's sidebar, once it is open. */
    sidebar: page
      .frameLocator('iframe.webview.ready[src*="purpose=webviewView"]')
      .frameLocator('#active-frame'),
    /** The content of the one webview that is open as an editor tab. */
    tab: page.frameLocator('iframe.webview.ready:not([src*="purpose="])').frameLocator('#active-frame'),
    /** Runs a command by its title, such as "plnt: ask". */
    command: (title) => runCommand(page, title),
    /** Types into the input box or quick pick that is open, and presses Enter. */
    async answer(text) {
      await page.locator('.quick-input-box input').fill(text);
      await page.keyboard.press('Enter');
    },
    /** Chooses a row of the quick pick that is open. */
    pick: (label) => quickPickRow(page, label).click(),
    toast: (text) => page.locator('.notification-toast', { hasText: text }),
    /** Shows another folder in this window, or none. */
    async open(next) {
      const kind = next?.endsWith('.code-workspace') ? 'workspace' : 'folder';
      await page.goto(`${server.url}?${new URLSearchParams(next ? { [kind]: next } : { ew: 'true' })}`);
      await ready();
    },
    async reload() {
      await Promise.all([page.waitForEvent('load'), runCommand(page, 'Developer: Reload Window')]);
      await ready();
    },
    async theme(name) {
      await runCommand(page, 'Preferences: Color Theme');
      await page.getByPlaceholder('Select Color Theme').fill(THEMES[name].label);
      await quickPickRow(page, THEMES[name].label).click();
      await page.locator('.quick-input-widget').waitFor({ state: 'hidden' });
      themeClass = THEMES[name].marker;
      await ready();
    },
    /** Drags the primary side bar's edge until it is `width` pixels wide. */
    async resizeSidebar(width) {
      const box = await page.locator('.part.sidebar').boundingBox();
      await page.mouse.move(box.x + box.width, box.y + box.height / 2);
      await page.mouse.down();
      await page.mouse.move(box.x + width, box.y + box.height / 2, { steps: 4 });
      await page.mouse.up();
    },
    screenshot: (name) => screenshot(page, name),
    async close() {
      await browser.close();
      await server.stop();
    },
  };
  try {
    await editor.open(folder);
  } catch (error) {
    await editor.close();
    throw error;
  }
  return editor;
}

/** For a step that VS Code itself sometimes drops. `step` is given how long to wait, which grows with each try. */
export async function again(step) {
  for (const timeout of [10_000, 30_000])
    if (
      await step(timeout).then(
        () => true,
        () => false,
      )
    )
      return;
  await step(90_000);
}

const quickPickRow = (page, label) =>
  page.locator('.quick-input-list .label-name').getByText(label, { exact: true }).first();

/** The palette lists only the commands known when it opened, so it is reopened until this one is. */
async function runCommand(page, title) {
  const input = page.locator('.quick-input-box input');
  const row = quickPickRow(page, title);
  for (let attempt = 1; ; attempt++) {
    try {
      await page.keyboard.press('F1');
      await input.fill(`>${title}`, { timeout: 3000 });
      await row.waitFor({ timeout: 3000 });
      // A webview that takes the focus closes the palette. But a click that is slow to return has run the command.
      await row.click({ timeout: 10_000 }).catch((error) => {
        if (!error.message.includes('performing click action')) throw error;
      });
      return;
    } catch (cause) {
      if (attempt === 20) throw new Error(`The palette does not offer "${title}".`, { cause });
      // F1 alone would leave an open palette as it is.
      if (await input.isVisible()) await input.press('Escape', { timeout: 3000 }).catch(() => {});
    }
  }
}
