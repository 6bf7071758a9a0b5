#!/usr/bin/env node
// Built as dist/cli.js. It stays tiny, so that the big bundle can load from V8's code cache.
/* eslint-disable @typescript-eslint/no-require-imports -- CommonJS starts faster. */
const fs = require('node:fs');
const { Script } = require('node:vm');

const RELAYED = 'PLNT_LAUNCHER_RELAY';

/** A checkout has better-sqlite3 13, which Node 20 can't load, and `npm run build` notes a Node that can. */
function newerNode() {
  const record = `${__dirname}/../.cache/node-path`;
  if (Number(process.versions.napi) >= 10 || process.env[RELAYED] || !fs.existsSync(record)) return undefined;
  const program = fs.readFileSync(record, 'utf8');
  return fs.existsSync(program) ? program : undefined;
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

/**
 * Node's own cache holds only the code that is compiled on loading. This one is taken as a command ends, so it
 * holds all that the command ran. Runs get their own, since they use far more than the other commands.
 */
function runCached(file, folder) {
  const fd = fs.openSync(file);
  const { ino, ctimeMs } = fs.fstatSync(fd);
  // Twice as fast as reading with an encoding.
  const source = fs.readFileSync(fd).toString();
  fs.closeSync(fd);
  // V8 checks no more of the source than its length.
  const build = `${ino}-${ctimeMs}-`;
  const kind = process.argv.some((word) => word === 'ask' || word === 'run') ? 'run' : 'other';
  const cache = `${folder}/${build}${process.version}-${kind}`;
  const cachedData = fs.existsSync(cache) ? fs.readFileSync(cache) : undefined;
  const script = new Script(`(function (require, __dirname) {${source}\n})`, { filename: file, cachedData });
  if (script.cachedDataRejected !== false) {
    process.once('exit', (code) => {
      if (code !== 0) return;
      try {
        fs.mkdirSync(folder, { recursive: true });
        for (const old of fs.readdirSync(folder))
          if (!old.startsWith(build)) fs.rmSync(`${folder}/${old}`, { recursive: true });
        // Half a cache would crash V8.
        fs.writeFileSync(`${cache}.${process.pid}`, script.createCachedData(), { flush: true });
        fs.renameSync(`${cache}.${process.pid}`, cache);
      } catch {
        // An installation that the user cannot write to goes without.
      }
    });
  }
  script.runInThisContext()(require, __dirname);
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
  runCached(`${__dirname}/cli-main.js`, `${__dirname}/code-cache`);
}
