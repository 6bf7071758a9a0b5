import fs from 'node:fs';
import path from 'node:path';
import { CHANGE_TABLES, openChangeStore } from '../../../../src/runtime/store/change-store.ts';
import { openOwner } from '../../../../src/runtime/store/owner.ts';
import { loadSqlite } from '../../../../src/runtime/store/sqlite.ts';
import { openChangeSet } from '../../../../src/runtime/workspace/changes/change-set.ts';
import { openReview } from '../../../../src/runtime/workspace/changes/review.ts';
import { openFolder } from '../../../../src/runtime/workspace/folder.ts';
import { put, scratch } from '../../../support/scratch.ts';

const openSqlite = loadSqlite(import.meta.url);

export const file = (bytes, mode = 0o644) => ({ kind: 'file', bytes: Buffer.from(bytes), mode });
export const link = (target) => ({ kind: 'link', target });

/** "line 1" to "line N", with some replaced: `numbered(40, { 2: 'mine' })`. Null leaves a line out. */
export const numbered = (count, changed = {}) =>
  Array.from({ length: count }, (_, i) => (i + 1 in changed ? changed[i + 1] : `line ${i + 1}`))
    .map((line) => (line === null ? '' : `${line}\n`))
    .join('');

/** Everything under `dir`, by path: folders, links, and each file's mode and bytes. */
export function snapshot(dir, prefix = '') {
  const entries = {};
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    const [full, name] = [path.join(dir, entry.name), prefix + entry.name];
    if (entry.isDirectory()) Object.assign(entries, { [name]: 'folder' }, snapshot(full, `${name}/`));
    else if (entry.isSymbolicLink()) entries[name] = `-> ${fs.readlinkSync(full)}`;
    else entries[name] = `${(fs.statSync(full).mode & 0o777).toString(8)} ${fs.readFileSync(full, 'latin1')}`;
  }
  return entries;
}

/** A connection to the session in `home`, such as each process has. */
export function connect(home, database = path.join(home, 'data.db')) {
  const db = openSqlite(database);
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON');
  if (!db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'sessions'").get()) {
    db.exec(
      `CREATE TABLE sessions (id TEXT PRIMARY KEY); INSERT INTO sessions VALUES ('s'); ${CHANGE_TABLES}`,
    );
  }
  return { db, store: openChangeStore(db, 's'), owner: openOwner(path.join(home, 'owners'), openSqlite) };
}

/** A real folder and store. The editor is the map `buffers`, and the private copy is the map `copy`. */
export function project(files = {}, { inMemory = false } = {}) {
  const top = scratch();
  const [root, home] = ['folder', 'home'].map((name) => path.join(top, name));
  for (const dir of [root, home]) fs.mkdirSync(dir);
  put(root, files);
  for (const name of Object.keys(files)) fs.chmodSync(path.join(root, name), 0o644);
  const { db, store, owner } = connect(home, inMemory ? ':memory:' : undefined);
  let changeSet = openChangeSet(store);
  const buffers = new Map();
  let copy = new Map();

  const editor = async (name, input) => {
    if (name === 'unsaved_buffers') return [...buffers].map(([path, text]) => ({ path, text }));
    return buffers.get(input.path) === input.expected && Boolean(buffers.set(input.path, input.text));
  };
  const folder = () => openFolder(root, editor);
  const review = async () => openReview(store, await folder(), owner);
  const held = async (name) => {
    for (const [altered, content] of changeSet.altered()) copy.set(altered, content);
    if (!copy.has(name)) copy.set(name, (await folder()).read(name));
    return copy.get(name);
  };
  const write = async (agent, name, after) => {
    const before = await held(name);
    const mode = before?.kind === 'file' ? before.mode : 0o644;
    const content = after === null || after.kind ? after : file(after, mode);
    changeSet.record(name, before, content, agent);
    copy.set(name, content);
  };
  const changes = async () => (await review()).changes();

  return {
    ...{ root, home, db, store, owner, changeSet, buffers, folder, review, held, write, changes },
    at: (name) => path.join(root, name),
    read: (name) => fs.readFileSync(path.join(root, name), 'utf8'),
    save: (name, content) => put(root, { [name]: content }),
    seen: async (name) => (await held(name))?.bytes.toString() ?? null,
    async move(agent, from, to, text) {
      const content = await held(from);
      await write(agent, from, null);
      await write(agent, to, text ?? content);
    },
    async refresh(run) {
      if (run) changeSet = openChangeSet(store, run);
      const clashed = changeSet.refresh(await folder());
      copy = new Map(changeSet.overlay());
      return clashed;
    },
    files: async () => (await changes()).files,
    ids: async () => (await changes()).files.flatMap((each) => each.hunks.map((hunk) => hunk.id)),
    sides: async (name) => (await review()).sides(name),
    apply: async (selection = {}) => (await review()).apply(selection),
    reject: async (selection = {}, options) => (await review()).reject(selection, options),
    undo: async (options) => (await review()).undo(options),
    close() {
      owner.close();
      db.close();
      fs.rmSync(top, { recursive: true });
    },
  };
}

/** One change of every kind. */
export async function everyKind() {
  const p = project({
    'edited.txt': numbered(30),
    'gone/only.txt': 'bye\n',
    'old name.txt': numbered(8, { 1: 'moved' }),
    'image.bin': Buffer.of(0, 1, 2, 255),
    'run.sh': 'echo\n',
    'becomes-folder': 'a file\n',
    'becomes-file/inner.txt': 'inside\n',
    'becomes-link': 'plain\n',
    'readme.md': 'Read me\n',
  });
  fs.symlinkSync('run.sh', p.at('current'));
  await p.write('a', 'edited.txt', numbered(30, { 2: 'two', 29: 'twenty-nine' }));
  await p.write('b', 'gone/only.txt', null);
  await p.move('b', 'old name.txt', 'new/deep/name.txt', numbered(8, { 1: 'moved', 8: 'end' }));
  await p.write('a', 'image.bin', Buffer.of(0, 9, 9));
  await p.write('a', 'run.sh', file('echo\n', 0o755));
  await p.write('b', 'becomes-folder', null);
  await p.write('b', 'becomes-folder/child.txt', 'child\n');
  await p.write('b', 'becomes-file/inner.txt', null);
  await p.write('b', 'becomes-file', 'flat\n');
  await p.write('b', 'becomes-link', link('edited.txt'));
  await p.write('b', 'current', link('image.bin'));
  await p.move('b', 'readme.md', 'README.md');
  await p.write('a', 'empty', '');
  return p;
}

export const EVERY_KIND_APPLIED = {
  'edited.txt': `644 ${numbered(30, { 2: 'two', 29: 'twenty-nine' })}`,
  new: 'folder',
  'new/deep': 'folder',
  'new/deep/name.txt': `644 ${numbered(8, { 1: 'moved', 8: 'end' })}`,
  'image.bin': '644 \0\t\t',
  'run.sh': '755 echo\n',
  'becomes-folder': 'folder',
  'becomes-folder/child.txt': '644 child\n',
  'becomes-file': '644 flat\n',
  'becomes-link': '-> edited.txt',
  current: '-> image.bin',
  'README.md': '644 Read me\n',
  empty: '644 ',
};

/** Runs `work` with some properties of `target` replaced. */
export async function withReplaced(target, replacements, work) {
  const originals = Object.keys(replacements).map((key) => [
    key,
    Object.getOwnPropertyDescriptor(target, key),
  ]);
  for (const [key, value] of Object.entries(replacements)) Object.defineProperty(target, key, { value });
  try {
    return await work();
  } finally {
    for (const [key, descriptor] of originals) Object.defineProperty(target, key, descriptor);
  }
}
