#!/usr/bin/env node
// Built as dist/cli.js. It stays tiny, so that the big bundle can load from V8's code cache.
/* eslint-disable @typescript-eslint/no-require-imports -- CommonJS starts faster. */
const { existsSync, readFileSync } = require('node:fs');

const RELAYED = 'PLNT_LAUNCHER_RELAY';

/** A checkout has better-sqlite3 13, which Node 20 can't load, and `npm run build` notes a Node that can. */
function newerNode() {
  const record = `${__dirname}/../.cache/node-path`;
  if (Number(process.versions.napi) >= 10 || process.env[RELAYED] || !existsSync(record)) return undefined;
  const program = readFileSync(record, 'utf8');
  return existsSync(program) ? program : undefined;
}

function relay(program) {
  const child = require('node:child_process').spawn(program, process.argv.slice(1), {
    stdio: [0, 1, 2, 'ipc'],
    env: { ...process.env, [RELAYED]: '1' },
    // Out of the terminal's process group, it gets each Ctrl-C once, from here.
    detached: process.platform !== 'win32',
  });
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGWINCH'])
    process.on(signal, () => child.kill(signal));
  child.on('exit', (code, signal) =>
    process.exit(code ?? 128 + require('node:os').constants.signals[signal]),
  );
}

const program = newerNode();
if (program) {
  relay(program);
} else {
  if (process.env[RELAYED]) {
    delete process.env[RELAYED];
    // Killing the process that the user started must end this one too.
    process.on('disconnect', () => process.kill(process.pid, 'SIGKILL'));
    process.channel.unref();
  }
  // Not in the default place, a temporary folder that other users can write to.
  require('node:module').enableCompileCache?.(`${__dirname}/code-cache`);
  require('./cli-main.js');
}
