import assert from 'node:assert/strict';
import dns from 'node:dns/promises';
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { Test } from 'mocha';
import { pathToFileURL } from 'node:url';
import { profileFlags, startCodeServer, writeSettings } from '../../scripts/code-server.ts';
import { codeServer, ROOT } from '../../scripts/toolchain.mjs';
import { stageExtension } from '../../scripts/vsix.ts';
import { findBrowser, launchBrowser } from './browser.ts';
import { cleanEnvironment, EDITOR_TIMEOUT_MS } from './editor.ts';
import { need, skip } from './needs.ts';
import { scratch, until } from './scratch.ts';

/**
 * Runs the mocha file `file`, which may import `vscode`, inside a real extension host with the
 * built extension, and reports its tests as this suite's own.
 *
 * `prepare` may be async, and gives `{ folder, env, settings, contributes }`, the last being added
 * to the extension's manifest. Modal dialogs throw in this mode.
 */
export function describeInHost(title, file, prepare = () => ({})) {
  describe(title, function () {
    let results;

    before(async () => {
      this.ctx.timeout(EDITOR_TIMEOUT_MS);
      results = await runInHost(this.ctx, file, prepare);
      for (const result of results) this.addTest(new Test(result.title, replay(result)));
    });

    // Mocha runs the hooks only of a suite that already has a test.
    it('runs in a real extension host', () => assert.notEqual(results.length, 0));
  });
}

const replay = ({ error, skipped }) =>
  function () {
    if (skipped) skip(this, skipped);
    if (error) throw Object.assign(new Error(error.message), error);
  };

async function runInHost(context, file, prepare) {
  const desktop = await desktopEditor();
  if (!desktop) for (const find of [findBrowser, codeServer]) need(context, find);

  const { folder, env, settings, contributes } = await prepare();
  const [extension, profile] = [scratch(), scratch()];
  const report = path.join(profile, 'results.json');
  await stageExtension(extension, { portable: false, contributes });
  const tests = await bundleTests(file, extension);
  writeSettings(profile, settings);

  const launch = { extension, tests, profile, folder, report };
  const hostEnv = cleanEnvironment({ ...env, PLNT_TEST_REPORT: report });
  await (desktop ? inDesktop(desktop, launch, hostEnv) : inCodeServer(context, launch, hostEnv));
  return JSON.parse(fs.readFileSync(report, 'utf8'));
}

/** Bundling would otherwise move every file's idea of where it is. */
const keepLocations = {
  name: 'keep-locations',
  setup: (build) =>
    build.onLoad({ filter: /\.(ts|mjs)$/ }, ({ path: file }) => {
      const meta = { url: pathToFileURL(file).href, filename: file, dirname: path.dirname(file) };
      const contents = fs
        .readFileSync(file, 'utf8')
        .replace(/import\.meta\.(url|filename|dirname)/g, (_, key) => JSON.stringify(meta[key]));
      return { contents, loader: 'ts' };
    }),
};

/** The tests go inside the extension's folder, so that they get the same `vscode` object as it does. */
async function bundleTests(file, extension) {
  const outdir = path.join(extension, 'test');
  await esbuild.build({
    entryPoints: { main: path.join(import.meta.dirname, 'host-main.ts'), suite: file },
    outdir,
    outExtension: { '.js': '.cjs' },
    bundle: true,
    platform: 'node',
    packages: 'external',
    plugins: [keepLocations],
  });
  fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(outdir, 'node_modules'), 'junction');
  return path.join(outdir, 'main.cjs');
}

let downloaded;

/** The path of a downloaded desktop VS Code, or nothing where code-server is to stand in. */
function desktopEditor() {
  return (downloaded ??= (async () => {
    const choice = process.env.PLNT_TEST_EDITOR;
    assert.ok(
      !choice || ['desktop', 'code-server'].includes(choice),
      'PLNT_TEST_EDITOR: desktop or code-server',
    );
    if (choice === 'code-server') return undefined;
    const download = async () =>
      (await import('@vscode/test-electron')).downloadAndUnzipVSCode({
        cachePath: path.join(ROOT, '.cache/vscode'),
      });
    if (choice === 'desktop') return download();
    if (process.platform === 'linux' && !process.env.DISPLAY) return undefined;
    // Offline, the download retries noisily and a name lookup fails at once.
    return dns
      .lookup('update.code.visualstudio.com')
      .then(download)
      .catch(() => undefined);
  })());
}

async function inDesktop(vscodeExecutablePath, { extension, tests, profile, folder }, env) {
  const { runTests } = await import('@vscode/test-electron');
  // runTests adds these to this process's variables, so the developer's own are unset by name.
  const own = Object.keys(process.env).filter((name) => /^(PLNT|ANTHROPIC|ELECTRON|VSCODE)_/.test(name));
  await runTests({
    vscodeExecutablePath,
    extensionDevelopmentPath: extension,
    extensionTestsPath: tests,
    // With another HOME, macOS finds no keychain and asks for one in a dialog.
    extensionTestsEnv: {
      ...Object.fromEntries(own.map((name) => [name, undefined])),
      ...env,
      HOME: process.env.HOME,
    },
    launchArgs: [...(folder ? [folder] : []), ...profileFlags(profile), '--use-inmemory-secretstorage'],
  });
}

async function inCodeServer(context, { extension, tests, profile, folder, report }, env) {
  const server = await startCodeServer({ profile, env, password: null });
  const browser = await launchBrowser(context);
  try {
    const page = await browser.newPage();
    let log = '';
    let exited = false;
    await page.exposeFunction('codeAutomationLog', (_level, args) => void (log += `${args.join(' ')}\n`));
    await page.exposeFunction('codeAutomationExit', () => void (exited = true));
    const remote = (file) => `vscode-remote://${new URL(server.url).host}${file}`;
    const payload = JSON.stringify([
      ['extensionDevelopmentPath', remote(extension)],
      ['extensionTestsPath', remote(tests)],
    ]);
    await page.goto(`${server.url}?${new URLSearchParams({ payload, ...(folder && { folder }) })}`);
    await until(() => exited, 'the extension host to finish', EDITOR_TIMEOUT_MS - 30_000);
    assert.ok(fs.existsSync(report), `The extension host ended without results:\n${log}`);
  } finally {
    await browser.close();
    await server.stop();
  }
}
