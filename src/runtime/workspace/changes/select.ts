import { isAbsolute, relative, resolve, sep } from 'node:path';
import type { ChangeStore } from '../../protocol/change-store.ts';
import type { Selection } from '../../protocol/changes.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { Folder } from '../folder.ts';
import { hunksOf, type PendingHunk } from './hunks.ts';
import { isShown, loadPending, pathsOf, type PendingFile } from './pending.ts';

export interface Selected {
  file: PendingFile;
  hunks: PendingHunk[];
}

const LIST_HINT = 'List the pending changes again, and choose from those.';

/** Every path and hunk that is named must match, so that a mistyped or outdated one decides nothing. */
export function select(store: ChangeStore, folder: Folder, { paths, hunks, agent }: Selection): Selected[] {
  const prefixes = paths?.map((given) => {
    const path = relative(folder.root, resolve(folder.root, given));
    return isAbsolute(path) ? given : path.split(sep).join('/');
  });
  const covers = (prefix: string, path: string): boolean => !prefix || `${path}/`.startsWith(`${prefix}/`);
  const wanted = prefixes && ((path: string): boolean => prefixes.some((prefix) => covers(prefix, path)));
  const files = loadPending(store, folder, wanted).filter(isShown);
  const pending = files.flatMap(pathsOf).map(({ path }) => path);
  const missing = paths?.find((_, index) => !pending.some((path) => covers(prefixes![index]!, path)));
  if (missing !== undefined)
    throw new PlntError('not_found', `No change to ${missing} is pending.`, LIST_HINT);

  const all = files.map((file) => ({ file, hunks: hunksOf(file) }));
  const known = new Set(all.flatMap((each) => each.hunks.map(({ id }) => id)));
  const stale = hunks?.find((id) => !known.has(id));
  if (stale !== undefined) {
    throw new PlntError(
      'not_found',
      `Hunk ${stale} is not pending${paths ? ' in those files' : ''}. It may have been decided, or changed since you saw it.`,
      LIST_HINT,
    );
  }
  const ids = hunks && new Set(hunks);
  const matches = (hunk: PendingHunk): boolean =>
    (!ids || ids.has(hunk.id)) && (agent === undefined || hunk.agents.includes(agent));
  const selected = all
    .map((each) => ({ file: each.file, hunks: each.hunks.filter(matches) }))
    .filter((each) => each.hunks.length);
  if (selected.length || (!paths && !hunks && agent === undefined)) return selected;
  if (agent === undefined || !all.length)
    throw new PlntError('not_found', 'No pending change matches.', LIST_HINT);
  const agents = new Set(all.flatMap((each) => each.hunks.flatMap((hunk) => hunk.agents)));
  throw new PlntError(
    'not_found',
    `No pending change by "${agent}" matches.`,
    `The changes are by ${[...agents].join(', ')}.`,
  );
}
