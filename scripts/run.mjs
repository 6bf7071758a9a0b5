// Every npm script starts here. It installs what the task needs, and then runs it under a Node that
// can. This file and its imports run on Node 20 with no node_modules.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { installModules, mendGlobalInstallFromGit } from './modules.mjs';
import { condaProgram, findProgram, MissingProgram, modernNode, ROOT } from './toolchain.mjs';

const [task, ...args] = process.argv.slice(2);
const bin = (file) => `node_modules/${file}`;

const TASKS = {
  // npm runs this when it installs plnt from git, where any Node will do.
  async prepare() {
    await node(process.execPath, 'esbuild.mjs');
    mendGlobalInstallFromGit();
  },
  build: () => node(optional(recordedNode) ?? process.execPath, 'esbuild.mjs', ...args),
  start: () => node(recordedNode(), 'scripts/start.ts', ...args),
  package: () => node(recordedNode(), 'scripts/package.ts', ...args),
  eval: () => afterBuild('eval/run.ts', ...args),
  bench: () => afterBuild('bench/run.ts', ...args),
  async test() {
    if (process.platform === 'linux' && !findProgram('bwrap')) {
      const bwrap = optional(() => condaProgram('bwrap', 'bubblewrap'));
      if (bwrap) addToPath(bwrap);
    }
    await afterBuild(bin('mocha/bin/mocha.js'), ...args);
  },
  async lint() {
    await node(recordedNode(), bin('eslint/bin/eslint.js'), '--max-warnings=0', '.');
    await node(recordedNode(), bin('prettier/bin/prettier.cjs'), '--check', '--log-level=warn', '.');
    await run(condaProgram('ruff'), 'check', '--select=E4,E7,E9,F', '--quiet', '--no-cache', '.');
  },
  async typecheck() {
    for (const project of ['tsconfig.json', 'src/webview/tsconfig.json']) {
      await node(process.execPath, bin('typescript/bin/tsc'), '-p', project);
    }
  },
};

/** Ends this process too if the program fails. */
async function run(program, ...words) {
  const child = spawn(program, words, { cwd: ROOT, stdio: 'inherit' });
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const forward = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, forward);
  const [code] = await once(child, 'exit');
  for (const signal of signals) process.off(signal, forward);
  if (code !== 0) process.exit(code ?? 1);
}

function node(program, ...words) {
  if (program !== process.execPath) addToPath(program);
  return run(program, ...words);
}

async function afterBuild(...words) {
  await node(recordedNode(), 'esbuild.mjs');
  await node(recordedNode(), ...words);
}

function addToPath(program) {
  const first = path.dirname(program) + path.delimiter;
  if (!process.env.PATH.startsWith(first)) process.env.PATH = first + process.env.PATH;
}

/** Leaves the path where dist/cli.js looks for it when an older Node starts it in this checkout. */
function recordedNode() {
  const program = modernNode();
  fs.mkdirSync(path.join(ROOT, '.cache'), { recursive: true });
  fs.writeFileSync(path.join(ROOT, '.cache/node-path'), program);
  return program;
}

function optional(find) {
  try {
    return find();
  } catch (error) {
    if (!(error instanceof MissingProgram)) throw error;
    console.error(error.message);
  }
}

try {
  installModules();
  await TASKS[task]();
} catch (error) {
  if (!(error instanceof MissingProgram)) throw error;
  console.error(error.message);
  process.exitCode = 1;
}
