/** What a decision takes out of the pending changes, and how to put it back. */
import type { ChangeStore, DecisionAction } from '../../protocol/change-store.ts';
import type { DecidedFile } from '../../protocol/changes.ts';
import { digest } from './hunks.ts';
import { type PendingPath, saveWeave } from './pending.ts';
import { rebase } from './rebase.ts';
import type { Selected } from './select.ts';
import { type Pick, split } from './split.ts';
import { tidy } from './tidy.ts';
import {
  authorOf,
  baseOf,
  compose,
  inCopy,
  inverse,
  isPending,
  pack,
  proposalOf,
  sameVersion,
  unchanged,
  unpack,
  versionOf,
  type Weave,
  weaveOf,
} from './weave.ts';

/** One path's pending change, divided into what is decided and what is left. */
export interface Division {
  part: PendingPath;
  taken: Weave;
  left: Weave;
}

export interface DecidedPath {
  path: string;
  /** The stored weave before the decision, and the part of it that was decided. */
  was: string;
  taken: string;
  /** The digest of what stayed pending, if anything did. */
  left: string | null;
}

/** A file, or the old and the new path of a rename: decided and undone together. */
export interface Decided {
  file: DecidedFile;
  paths: DecidedPath[];
  /** The folders that accepting it created. */
  made: string[];
  /** The modes of the folders that accepting it may have left empty, and so removed. */
  modes?: [string, number][];
}

function pickOf({ file, hunks }: Selected, agent: string | undefined, stored: boolean): Pick {
  const scopes = new Set(hunks.map((hunk) => hunk.scope));
  const shown = hunks.flatMap((hunk) => hunk.lines);
  const lines = new Set(stored ? shown.flatMap((line) => file.sources.get(line) ?? [line]) : shown);
  return (author, line) =>
    (agent === undefined || author.agent === agent) &&
    (scopes.has('file') || (line ? lines.has(line) : scopes.has('form')));
}

export function divideAccept(selected: Selected, part: PendingPath, agent?: string): Division {
  const [taken, left] = split(part.weave, pickOf(selected, agent, false));
  return { part, taken, left: agent === undefined ? left : tidy(left) };
}

export function divideReject(selected: Selected, part: PendingPath, agent?: string): Division {
  const { conflict } = selected.file;
  const rejected = pickOf(selected, agent, Boolean(conflict));
  const [kept, taken] = split(conflict ? part.stored : part.weave, (author, line) => !rejected(author, line));
  const left = agent === undefined ? kept : tidy(kept);
  if (!conflict) return { part, taken, left };
  const carried = rebase(left, versionOf(part.current));
  return { part, taken, left: carried.conflict ? { ...left, parked: part.stored.parked } : carried.weave };
}

/** Rejecting only the agent that renamed a file takes the others' edits back to the old path. */
export function divideRename({ file }: Selected, agent?: string): Division[] | null {
  const { from, weave } = file;
  if (!from || file.conflict) return null;
  const by = authorOf(from.weave);
  if (by.agent !== agent || weave.forms[0]?.by.agent !== agent) return null;
  const others = rebase(split(weave, (author) => author.agent === agent)[1], baseOf(from.weave));
  if (others.conflict) return null;
  return [
    { part: from, left: others.weave, taken: weaveOf(proposalOf(others.weave), versionOf(null), by) },
    { part: file, left: unchanged(versionOf(null)), taken: weave },
  ];
}

export function takeOut(store: ChangeStore, { part, taken, left }: Division): DecidedPath {
  const data = saveWeave(store, part.path, left);
  store.addNotice(part.path);
  store.forgetCheckpoints(part.path);
  const was = pack(part.conflict ? part.stored : part.weave);
  return { path: part.path, was, taken: pack(taken), left: isPending(left) ? digest(data) : null };
}

/** The path's weave with the decided part pending again. Null if agents have since rewritten those lines. */
export function withTakenBack(
  store: ChangeStore,
  decided: DecidedPath,
  action: DecisionAction,
): Weave | null {
  const data = store.file(decided.path);
  const now = data ? unpack(data) : null;
  if (!now || !isPending(now)) return decided.left ? tidy(unpack(decided.taken)) : unpack(decided.was);
  if (digest(data) === decided.left) return unpack(decided.was);

  const taken = unpack(decided.taken);
  if (action === 'reject') return layOver(now, taken);
  const reverted = rebase(inverse(taken), baseOf(now));
  if (reverted.conflict || !isPending(reverted.weave)) return layOver(now, taken);
  const redone = rebase(taken, proposalOf(reverted.weave));
  const fits = !redone.conflict && sameVersion(proposalOf(redone.weave), baseOf(now));
  return { ...tidy(compose(fits ? redone.weave : inverse(reverted.weave), now)), parked: now.parked };
}

/** Where `later` clashes with the user's own lines it becomes a conflict; with an agent's, it does not fit. */
function layOver(weave: Weave, later: Weave): Weave | null {
  const carried = rebase(later, proposalOf(weave, inCopy));
  const held = weave.lines.filter(inCopy);
  const tangled = carried.weave.lines
    .filter((line) => !line.by)
    .some((line, index) => line.clash && (held[index]!.by ?? held[index]!.cut));
  if (carried.whole || tangled) return null;
  return { ...tidy(compose(weave, carried.weave, inCopy)), parked: weave.parked };
}

export function putBack(store: ChangeStore, { paths }: Decided, action: DecisionAction): void {
  for (const decided of paths) {
    const weave = withTakenBack(store, decided, action);
    if (!weave) continue;
    saveWeave(store, decided.path, weave);
    store.addNotice(decided.path);
    store.forgetCheckpoints(decided.path);
  }
}
