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
const MOCHA = bin('mocha/bin/mocha.js');
/** The suites that drive a real editor or browser, which now and then drops a key or swaps a frame under a test. */
const DRIVEN = /^test\/(extension\/|webview\/|runtime\/models\/vscode\.)/;
const MAX_RERUNS = 2;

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
    await (args.length ? afterBuild(MOCHA, ...args) : testEverything());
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

/** If only files of `DRIVEN` fail, those run again, whole and in a new editor. Any other failure is final. */
async function testEverything() {
  await node(recordedNode(), 'esbuild.mjs');
  const record = path.join(ROOT, '.cache/failed-tests.json');
  for (let files = [], reruns = 0; ; reruns++) {
    fs.writeFileSync(record, '[]');
    const code = await exitCodeOf(
      recordedNode(),
      MOCHA,
      `--reporter-option=failed=${path.relative(ROOT, record)}`,
      ...files,
    );
    if (code === 0) return;
    files = JSON.parse(fs.readFileSync(record, 'utf8')).map((file) =>
      path.relative(ROOT, file).replaceAll(path.sep, '/'),
    );
    if (reruns === MAX_RERUNS || !files.length || !files.every((file) => DRIVEN.test(file)))
      process.exit(code);
    console.log(`\nRunning again: ${files.join(', ')}`);
  }
}

/** Ends this process too if the program fails. */
async function run(program, ...words) {
  const code = await exitCodeOf(program, ...words);
  if (code !== 0) process.exit(code);
}

async function exitCodeOf(program, ...words) {
  const child = spawn(program, words, { cwd: ROOT, stdio: 'inherit' });
  const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
  const forward = (signal) => child.kill(signal);
  for (const signal of signals) process.on(signal, forward);
  const [code] = await once(child, 'exit');
  for (const signal of signals) process.off(signal, forward);
  return code ?? 1;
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
