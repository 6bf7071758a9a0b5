import { execFileSync, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { build } from '../../../../esbuild.mjs';
import { collect } from '../../../../src/runtime/sandbox/run.ts';
import { createSandbox } from '../../../../src/runtime/sandbox/sandbox.ts';
import { CHANGE_TABLES, openChangeStore } from '../../../../src/runtime/store/change-store.ts';
import { openOwner } from '../../../../src/runtime/store/owner.ts';
import { loadSqlite } from '../../../../src/runtime/store/sqlite.ts';
import { ripgrep } from '../../../../src/runtime/tools/ripgrep.ts';
import { openChangeSet } from '../../../../src/runtime/workspace/changes/change-set.ts';
import { openReview } from '../../../../src/runtime/workspace/changes/review.ts';
import { openCopy } from '../../../../src/runtime/workspace/copy/open-copy.ts';
import { openFolder } from '../../../../src/runtime/workspace/folder.ts';
import { skip } from '../../../support/needs.ts';
import { scratch } from '../../../support/scratch.ts';

const sqlite = loadSqlite(import.meta.url);
// A worker that has to strip its own types takes ten times as long to start.
export const WORKER = path.join(scratch(), 'copy-worker.js');
await build({ outdir: path.dirname(WORKER), only: ['copy-worker.js'] });
export const PATH = [path.dirname(process.execPath), process.env.PATH].join(path.delimiter);

export function needsPosix() {
  before(function () {
    if (process.platform === 'win32') skip(this, 'These tests run sh and make links.');
  });
}

export const git = (cwd, ...args) =>
  execFileSync(
    'git',
    ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'protocol.file.allow=always', ...args],
    { cwd, env: { PATH, GIT_CONFIG_NOSYSTEM: '1' }, encoding: 'utf8', stdio: 'pipe' },
  );

/** Makes a folder a repository with everything in it committed, ignored files too. */
export function commitAll(dir, message = 'First', ...initArgs) {
  git(dir, 'init', '-q', '-b', 'main', ...initArgs);
  git(dir, 'add', '-Af');
  git(dir, 'commit', '-qm', message);
  return dir;
}

/** A digest of every name, mode, link and byte under a folder. */
export function checksum(dir, hash = createHash('sha256')) {
  for (const name of fs.readdirSync(dir).sort()) {
    const at = path.join(dir, name);
    const stat = fs.lstatSync(at);
    hash.update(`${at} ${stat.mode}`);
    if (stat.isDirectory()) checksum(at, hash);
    else hash.update(stat.isSymbolicLink() ? fs.readlinkSync(at) : fs.readFileSync(at));
  }
  return hash.copy().digest('hex');
}

export const writer = (agent = 'a', signal = new AbortController().signal) => ({
  agent,
  signal,
  waiting: (promise) => promise,
});

const openCopies = new Set<() => Promise<void>>();
export const closeCopies = () => Promise.all([...openCopies].map((close) => close()));

/** A tenant's part of a home, as one process sees it. Each `message` opens the copy as a run does. */
export function tenant(plntHome = scratch()) {
  const workDir = path.join(plntHome, 'tenants/local/work');
  const owner = openOwner(path.join(plntHome, 'owners'), sqlite);
  const db = sqlite(':memory:').exec(`CREATE TABLE sessions (id TEXT PRIMARY KEY); ${CHANGE_TABLES}`);
  const env = { PATH, HOME: scratch(), GIT_CONFIG_NOSYSTEM: '1' };
  const sandbox = createSandbox({ env, plntHome });

  async function message(root, { session = 's1', buffers = {}, ...options } = {}) {
    db.prepare('INSERT OR IGNORE INTO sessions VALUES (?)').run(session);
    const store = openChangeStore(db, session);
    const unsaved = Object.entries(buffers).map(([path, text]) => ({ path, text }));
    const folder = await openFolder(root, async () => unsaved);
    const changes = openChangeSet(store);
    changes.refresh(folder);
    const events = [];
    const copy = openCopy({
      ...{ sessionId: session, folder, changes, workDir, plntHome, owner, env, workerFile: WORKER },
      ...{
        maxMb: 4096,
        include: [],
        history: true,
        emit: (kind, payload) => events.push({ kind, ...payload }),
      },
      ...options,
    });
    const close = () => (openCopies.delete(close), copy.close());
    openCopies.add(close);

    async function command(run, agent) {
      const { result, changed, notes } = await copy.command(writer(agent), run);
      return { ...result, notes, changed: changed.map(({ op, path }) => `${op} ${path}`).sort() };
    }
    return {
      copy,
      close,
      events,
      review: openReview(store, folder, owner),
      ready: () => events.findLast(({ kind }) => kind === 'copy_ready'),
      read: async (file) => (await copy.read(file)).bytes?.toString() ?? null,
      write: (file, text, agent?) => copy.update(file, writer(agent), () => Buffer.from(text)),
      edit: (file, from, to, agent?) =>
        copy.update(file, writer(agent), ({ bytes }) => Buffer.from(bytes.toString().replace(from, to))),
      list: async (at = '.', depth = 9) => (await copy.list(at, depth, 1000)).entries,
      async search(pattern, at = '.') {
        const { rgPath } = await import('@vscode/ripgrep');
        const hits = [];
        const onHit = ({ path, text }) => hits.push(`${path}:${text}`) > 0;
        const query = { flags: [`--regexp=${pattern}`], signal: writer().signal, onHit };
        for (const scope of await copy.searchScopes(at)) await ripgrep(rgPath, scope, query);
        return hits.sort();
      },
      /** With no sandbox, so that only the copy stands between the command and the user's folder. */
      sh: (line, agent?) =>
        command(async (place) => {
          const { status, stdout, stderr } = spawnSync('sh', ['-c', line], { cwd: place.dir, env });
          return { code: status, output: `${stdout}${stderr}`, place };
        }, agent),
      sandboxed: (line, agent?) =>
        command(async (place) => {
          const child = await sandbox.spawn({ ...place, argv: ['sh', '-c', line] });
          const { code, head, tail } = await collect(child, { timeoutMs: 50_000, keep: 20_000 });
          return { code, output: head + tail, place };
        }, agent),
      /** Every file and link in the copy on disk, git's own apart. */
      async files() {
        const { output } = await this.sh('find . -name .git -prune -o ! -type d -print');
        return output
          .split('\n')
          .filter(Boolean)
          .map((file) => file.slice(2))
          .sort();
      },
    };
  }
  return { plntHome, workDir, owner, env, message };
}

export const message = (root, options?) => tenant().message(root, options);

export const manyFiles = (count) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`d${n % 20}/f${n}.txt`, `${n}\n`]));
