import assert from 'node:assert/strict';
import path from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { createSandbox } from '../../../src/runtime/sandbox/sandbox.ts';
import { CHANGE_TABLES, openChangeStore } from '../../../src/runtime/store/change-store.ts';
import { openOwner } from '../../../src/runtime/store/owner.ts';
import { loadSqlite } from '../../../src/runtime/store/sqlite.ts';
import { BUILTIN_TOOLS, builtinTools } from '../../../src/runtime/tools/builtin.ts';
import { openChangeSet } from '../../../src/runtime/workspace/changes/change-set.ts';
import { openCopy } from '../../../src/runtime/workspace/copy/open-copy.ts';
import { openFolder } from '../../../src/runtime/workspace/folder.ts';
import { scratch } from '../../support/scratch.ts';
import { PATH } from '../sandbox/setup.ts';

const WORKER = path.join(import.meta.dirname, '../../../src/runtime/workspace/copy/worker.ts');
const openSqlite = loadSqlite(import.meta.url);
const closers = [];

/** Pass to `afterEach`. */
export async function closeWorkspaces() {
  for (const close of closers.splice(0)) await close();
}

/** The real tools over a real private copy of a folder that holds `files`. Approvals are given, and kept in `asked`. */
export async function workspace(files, options = {}) {
  const [folder, plntHome] = [scratch(files), scratch()];
  const env = { PATH: options.PATH ?? PATH, HOME: scratch() };
  const db = openSqlite(':memory:').exec(CHANGE_TABLES);
  db.pragma('foreign_keys = OFF');
  const owner = openOwner(path.join(plntHome, 'owners'), openSqlite);
  const copy = openCopy({
    sessionId: 'session',
    folder: await openFolder(folder),
    changes: openChangeSet(openChangeStore(db, 'session')),
    workDir: path.join(plntHome, 'work'),
    workerFile: WORKER,
    maxMb: 100,
    include: [],
    history: true,
    emit() {},
    ...{ plntHome, owner, env },
  });
  closers.push(() => copy.close().finally(owner.close));
  const sandbox = createSandbox({ env, plntHome });
  const asked = [];

  /** `run` gives a tool's result. `call` expects success, and `refused` expects a failure and gives its text. */
  function agent(id) {
    const tools = builtinTools(BUILTIN_TOOLS, {
      copy,
      agent: id,
      sandbox,
      ripgrep: () => options.ripgrep ?? rgPath,
    });
    const run = (name, args, context?) =>
      tools
        .find((tool) => tool.name === name)
        .run(args, {
          signal: new AbortController().signal,
          waiting: (promise) => promise,
          outputLimit: 100_000,
          onOutput() {},
          approve: async (request) => void asked.push(request),
          ...context,
        });
    const expecting = (ok) => async (name, args, context?) => {
      const result = await run(name, args, context);
      assert.equal(result.ok, ok, result.output);
      return ok ? result : result.output;
    };
    return { run, call: expecting(true), refused: expecting(false) };
  }

  const inCopy = async (file, encoding = 'utf8') => (await copy.read(file)).bytes?.toString(encoding);
  return { ...agent('coder'), agent, asked, folder, inCopy };
}
