import fs from 'node:fs';
import path from 'node:path';
import type { Rules, RulesFor } from '../agent/run-agent.ts';
import type { Folder } from '../workspace/folder.ts';
import type { PrivateCopy } from '../workspace/private-copy.ts';
import { textOf } from '../workspace/text.ts';

/** In each folder, the first of these that says something. */
const NAMES = ['agents.md', 'claude.md'];

/**
 * Finds a project's instructions for agents. They are read from the user's own folder, since they are often
 * ignored by git, and since an edit that the user has not accepted must not instruct other agents.
 */
export function openProjectRules(folder: Folder, copy: PrivateCopy): RulesFor {
  const known = new Map<string, Promise<Rules | undefined>>();

  async function textAt(file: string): Promise<string | undefined> {
    let content = folder.read(file);
    // The copy knows which links may be followed.
    if (content?.kind === 'link') content = folder.read((await copy.read(file)).path);
    if (content?.kind !== 'file') return undefined;
    // A stray NUL makes a file count as binary, which must not lose the project its rules.
    return (textOf(content.bytes) ?? content.bytes.toString().replaceAll('\0', '')).trim();
  }

  async function rulesIn(dir: string): Promise<Rules | undefined> {
    const names = fs.readdirSync(path.join(folder.root, dir));
    for (const wanted of NAMES) {
      for (const name of names.filter((other) => other.toLowerCase() === wanted)) {
        const text = await textAt(dir + name).catch(() => undefined);
        if (text) return { path: dir + name, text };
      }
    }
    return undefined;
  }

  return async (files) => {
    const dirs = new Set(['']);
    for (const file of files)
      for (const { index } of file.matchAll(/\//g)) dirs.add(file.slice(0, index + 1));
    // A folder that an agent has made is not in the user's, and has no rules.
    for (const dir of dirs)
      if (!known.has(dir))
        known.set(
          dir,
          rulesIn(dir).catch(() => undefined),
        );
    const found = await Promise.all([...dirs].flatMap((dir) => known.get(dir) ?? []));
    return found.filter((rules) => rules !== undefined);
  };
}
