// Opens the extension, as it now is, on a scratch copy of a demo project or on a given folder.
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { startCodeServer, writeSettings } from './code-server.ts';
import { codeServer, findProgram, MissingProgram, ROOT, runProgram } from './toolchain.mjs';
import { packExtension, stageExtension } from './vsix.ts';

/** A browser keeps the editor's secrets by address, so a fixed port remembers the model's key. */
const USUAL_PORT = 8788;
const STATE = path.join(ROOT, '.cache/start');
const FIRST_STEPS = 'Press F1 and run "plnt: ask", or "plnt: play the scripted demo" if you have no key.';

function fail(message: string): never {
  console.error(message);
  process.exit(1);
}

function chooseFolder(target: string): { folder: string; isDemo: boolean } {
  const demos = fs.readdirSync(path.join(ROOT, 'demos'));
  if (demos.includes(target)) {
    const folder = path.join(fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'plnt-demo-'))), target);
    fs.cpSync(path.join(ROOT, 'demos', target), folder, { recursive: true });
    return { folder, isDemo: true };
  }
  const folder = path.resolve(process.env.INIT_CWD ?? '', target);
  if (fs.statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return { folder, isDemo: false };
  return fail(`${target} is not a folder. Name one, or a demo: ${demos.join(', ')}.`);
}

async function isFree(port: number): Promise<boolean> {
  const probe = net.createServer().listen(port, '127.0.0.1');
  return once(probe, 'listening').then(
    () => new Promise((resolve) => probe.close(() => resolve(true))),
    () => false,
  );
}

/** Without npm's variables, and without those that would override code-server's address or password. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^(npm_.*|PORT|(HASHED_)?PASSWORD|CODE_SERVER_.*|VSCODE_IPC_HOOK_CLI)$/.test(name),
  ),
);

async function inBrowser(extension: string, folder: string, askForTrust: boolean): Promise<void> {
  try {
    codeServer();
  } catch (error) {
    if (!(error instanceof MissingProgram)) throw error;
    fail(`There is no \`code\` on PATH and no code-server. ${error.message}`);
  }
  const profile = path.join(STATE, 'profile');
  const vsix = path.join(STATE, 'plnt.vsix');
  await packExtension(extension, vsix);
  if (!fs.existsSync(profile)) writeSettings(profile, { 'window.autoDetectColorScheme': true });
  const password = randomBytes(12).toString('hex');
  const port = (await isFree(USUAL_PORT)) ? USUAL_PORT : 0;
  const server = await startCodeServer({ profile, env, vsix, password, port, askForTrust });
  console.log(`\n  Open      ${server.url}?${new URLSearchParams({ folder })}\n  Password  ${password}\n`);
  console.log(`${FIRST_STEPS}\nCtrl-C here stops the editor.`);
  await server.exited;
  fail('code-server stopped.');
}

const { folder, isDemo } = chooseFolder(process.argv[2] ?? 'notes-api');
const extension = path.join(STATE, 'extension');
fs.rmSync(extension, { recursive: true, force: true });
if ((await stageExtension(extension, { portable: false })).length) process.exit(1);

const code = findProgram('code');
if (code) {
  const flags = ['--new-window', `--extensionDevelopmentPath=${extension}`];
  if (runProgram(code, [...flags, folder], { stdio: 'inherit' }).status !== 0) fail(`${code} did not start.`);
  console.log(`VS Code is opening ${folder}\n${FIRST_STEPS}`);
} else {
  await inBrowser(extension, folder, !isDemo);
}
