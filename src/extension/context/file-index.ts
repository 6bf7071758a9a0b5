import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import type { OpenFolder } from '../../runtime/protocol/drafts.ts';
import { type Candidate, candidateOf } from './fuzzy.ts';

const FRESH_MS = 5000;
/** A folder that lists faster than this is listed before answering, and a slower one behind the answer. */
const QUICK_MS = 150;
const FLAGS = ['--files', '--null', '--hidden', '--no-config', '--no-require-git', '--path-separator=/'];
const SKIPPED = ['.git', '.hg', '.svn', '.jj', 'node_modules', '__pycache__', '.DS_Store'];
const VIRTUALENV_MARK = 'pyvenv.cfg';

export interface Entry extends Candidate {
  kind: 'file' | 'folder';
  /** Relative to `folder`, with `/`. Empty for that folder itself. */
  path: string;
  folder: OpenFolder;
}

export interface FileIndex {
  /** The files that are not ignored, and their folders. With `named`, each is found by `folder`'s name too. */
  entries: (folder: OpenFolder, named: boolean) => Promise<Entry[]>;
  /** A file was made or removed, so the next answer waits for a new list where that is quick. */
  expire: () => void;
}

/** A virtualenv may have any name, and before Python 3.13 does not ignore itself. */
function outsideVirtualenvs(files: string[]): string[] {
  const roots = files
    .filter((file) => file.endsWith(`/${VIRTUALENV_MARK}`))
    .map((file) => file.slice(0, -VIRTUALENV_MARK.length));
  return files.filter((file) => !roots.some((root) => file.startsWith(root)));
}

async function list(ripgrep: string, folder: OpenFolder, named: boolean): Promise<Entry[]> {
  const args = [...FLAGS, ...SKIPPED.map((name) => `--glob=!${name}`)];
  const child = spawn(ripgrep, args, { cwd: folder.path, stdio: ['ignore', 'pipe', 'ignore'] });
  // The exit code is no news: it is 1 for an empty folder, and 2 if any subfolder could not be read.
  const [output] = await Promise.all([text(child.stdout), once(child, 'close')]);
  const files = outsideVirtualenvs(output.split('\0').slice(0, -1));
  const folders = new Set(named ? [''] : []);
  for (const file of files) {
    for (let end = file.lastIndexOf('/'); end > 0; end = file.lastIndexOf('/', end - 1)) {
      if (folders.size === folders.add(file.slice(0, end)).size) break;
    }
  }
  const entry = (kind: Entry['kind'], path: string): Entry => {
    const { lower, name } = candidateOf(named ? folder.name + (path && `/${path}`) : path);
    return { lower, name, kind, path, folder };
  };
  return files.map((path) => entry('file', path)).concat([...folders].map((path) => entry('folder', path)));
}

export function createFileIndex(ripgrep: () => string): FileIndex {
  const lists = new Map<string, { entries?: Entry[]; at: number; took: number; next?: Promise<Entry[]> }>();
  return {
    async entries(folder, named) {
      const key = JSON.stringify([folder, named]);
      const known = lists.get(key) ?? { at: 0, took: 0 };
      lists.set(key, known);
      const start = Date.now();
      if (known.entries && start - known.at < Math.max(FRESH_MS, known.took * 10)) return known.entries;
      known.next ??= list(ripgrep(), folder, named)
        .then(
          (entries) => Object.assign(known, { entries, at: Date.now(), took: Date.now() - start }).entries,
        )
        .finally(() => (known.next = undefined));
      if (!known.entries || known.took < QUICK_MS) return known.next;
      known.next.catch(() => lists.delete(key));
      return known.entries;
    },
    expire: () => lists.forEach((known) => (known.at = 0)),
  };
}
