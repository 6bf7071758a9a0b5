/** Each decision, worked out inside one transaction. What it would write is left to the journal. */
import type { ChangeStore } from '../../protocol/change-store.ts';
import type { DecidedFile, ReviewResult, Selection } from '../../protocol/changes.ts';
import { PlntError } from '../../protocol/errors.ts';
import { type Folder, PLAIN_MODE } from '../folder.ts';
import { withMerged } from '../text.ts';
import {
  type Decided,
  divideAccept,
  divideReject,
  divideRename,
  type Division,
  putBack,
  takeOut,
  withTakenBack,
} from './decision.ts';
import { agentsOfWeave, excerptOf, hunksOf, shownWeave, sideText } from './hunks.ts';
import type { Job, Journal } from './journal.ts';
import { foldersToMake, modesAboveRemovals, obstaclesOf, type Write } from './obstacles.ts';
import { caseExact, pathsOf, type PendingFile, setAgainst } from './pending.ts';
import { divideRuns } from './rewind.ts';
import { select, type Selected } from './select.ts';
import {
  authorOf,
  baseOf,
  contentOf,
  inverse,
  isPending,
  pack,
  proposalOf,
  unchanged,
  unpack,
  type Version,
  versionOf,
  weaveOf,
} from './weave.ts';

export interface Plan extends Pick<Journal, 'jobs' | 'undoes'> {
  /** Without the files of `jobs`. */
  result: ReviewResult;
}

export interface Resolution {
  path: string;
  /** The `before` of the sides that the user merged. */
  before: string | null;
  /** Null deletes the file. */
  text: string | null;
}

const MAX_EXCERPTS = 10;

const emptyPlan = (action: ReviewResult['action']): Plan => ({
  result: { action, files: [], conflicts: [], built_on_by: [] },
  jobs: [],
});

function decidedFile({ file, hunks }: Selected, agent?: string): DecidedFile {
  const agents = agent === undefined ? [...new Set(hunks.flatMap((hunk) => hunk.agents))] : [agent];
  return { path: file.path, hunks: hunks.length, agents };
}

function jobOf(folder: Folder, decided: Decided, writes: Write[]): Job {
  const made = foldersToMake(folder.root, writes);
  return {
    decided,
    modes: decided.modes?.filter(([dir]) => made.includes(dir)) ?? [],
    writes: writes.map(({ path, weave }) => ({ path, weave: pack(weave), buffer: folder.buffers.has(path) })),
  };
}

export function planAccept(store: ChangeStore, folder: Folder, selection: Selection): Plan {
  const { agent } = selection;
  const conflicts: ReviewResult['conflicts'] = [];
  const wanted = select(store, folder, selection).flatMap((selected) => {
    const { file } = selected;
    const reason = file.conflict ?? missingCreator(file, agent);
    if (reason) conflicts.push({ path: file.path, reason });
    if (reason) return [];
    const divisions = pathsOf(file).map((part) => divideAccept(selected, part, agent));
    return [{ file: decidedFile(selected, agent), divisions }];
  });
  const plan = planWrites(store, folder, wanted);
  plan.result.conflicts.unshift(...conflicts);
  return plan;
}

function missingCreator({ weave }: PendingFile, agent?: string): string | undefined {
  const creator = weave.base ? undefined : weave.forms[0]?.by.agent;
  if (agent === undefined || creator === undefined || creator === agent) return undefined;
  if (!agentsOfWeave(weave).includes(agent)) return undefined;
  return `${agent} changed a file that ${creator} created. Accept the work of ${creator} first.`;
}

function planWrites(
  store: ChangeStore,
  folder: Folder,
  wanted: { file: DecidedFile; divisions: Division[] }[],
): Plan {
  const plan = emptyPlan('accept');
  const groups = wanted.map(({ divisions }) =>
    divisions
      .map(({ part, taken }) => ({ path: part.path, weave: taken }))
      .filter(({ weave }) => isPending(weave)),
  );
  obstaclesOf(folder, groups).forEach((reason, index) => {
    const [{ file, divisions }, writes] = [wanted[index]!, groups[index]!];
    if (reason) plan.result.conflicts.push({ path: file.path, reason });
    else {
      const paths = divisions.map((division) => takeOut(store, division));
      const [made, modes] = [foldersToMake(folder.root, writes), modesAboveRemovals(folder.root, writes)];
      plan.jobs.push(jobOf(folder, { file, paths, made, modes }, writes));
    }
  });
  return plan;
}

export function planResolve(
  store: ChangeStore,
  folder: Folder,
  file: PendingFile,
  { before, text }: Resolution,
): Plan {
  const shown = shownWeave(file);
  const [mine, theirs] = [baseOf(shown), proposalOf(shown)];
  if (sideText(mine) !== before) {
    throw new PlntError(
      'conflict',
      `${file.path} has changed since the merge was opened.`,
      'Open the conflict again.',
    );
  }
  const resolved = [mine, theirs].find((side) => sideText(side) === text) ?? typedOver(mine, theirs, text);
  const summary = decidedFile({ file, hunks: hunksOf(file) });
  const divisions = pathsOf(file)
    // The user has seen the file that is in a rename's way, and not their own edits at the old path.
    .filter((part) => part === file || !file.whole || !part.conflict)
    .map((part) => {
      const after = part === file ? resolved : versionOf(null);
      return {
        part,
        taken: weaveOf(versionOf(part.current), after, authorOf(part.stored)),
        left: unchanged(after),
      };
    });
  return planWrites(store, folder, [{ file: summary, divisions }]);
}

function typedOver(mine: Version, theirs: Version, text: string | null): Version {
  if (text === null) return versionOf(null);
  if ([mine, theirs].some(({ form }) => form && form.kind !== 'text')) {
    throw new PlntError(
      'invalid',
      'A binary file or a link cannot be merged as text.',
      'Keep one of the two sides.',
    );
  }
  const [saved, proposed] = [mine, theirs]
    .map(contentOf)
    .map((side) => (side?.kind === 'file' ? side : null));
  const bytes = withMerged(saved?.bytes, proposed?.bytes, text);
  return versionOf({ kind: 'file', bytes, mode: (proposed ?? saved)?.mode ?? PLAIN_MODE });
}

export function planReject(store: ChangeStore, folder: Folder, selection: Selection, dryRun: boolean): Plan {
  const { agent } = selection;
  const plan = emptyPlan('reject');
  const decision: Decided[] = [];
  const builders = new Set<string>();
  for (const selected of select(store, folder, selection)) {
    const file = decidedFile(selected, agent);
    const excerpts = selected.hunks
      .slice(0, MAX_EXCERPTS)
      .map((hunk) => excerptOf(selected.file, hunk, agent));
    plan.result.files.push({ ...file, excerpts });
    if (agent !== undefined) for (const other of buildersOn(selected, agent)) builders.add(other);
    if (dryRun) continue;
    const divisions =
      divideRename(selected, agent) ??
      pathsOf(selected.file).map((part) => divideReject(selected, part, agent));
    decision.push({ file, paths: divisions.map((division) => takeOut(store, division)), made: [] });
  }
  plan.result.built_on_by = [...builders];
  if (decision.length) store.addDecision('reject', JSON.stringify(decision));
  return plan;
}

/** The others in an agent's hunks, but for those who are known to have come first. */
function buildersOn({ file: { stored }, hunks }: Selected, agent: string): string[] {
  const follows = (later: string, earlier: string): boolean =>
    (!stored.base && stored.forms[0]?.by.agent === earlier) ||
    stored.lines.some(({ by, cut }) => by?.agent === earlier && cut?.agent === later);
  return [...new Set(hunks.flatMap((hunk) => hunk.agents))].filter(
    (other) => other !== agent && (follows(other, agent) || !follows(agent, other)),
  );
}

export function planRewind(store: ChangeStore, folder: Folder, runs: string[], dryRun: boolean): Plan {
  const plan = emptyPlan('reject');
  const divided = divideRuns(store, folder, runs);
  plan.result.files = divided.map(({ file }) => file);
  if (dryRun || !divided.length) return plan;
  const decision = divided.map(({ file, division }): Decided => ({
    file,
    paths: [takeOut(store, division)],
    made: [],
  }));
  store.addDecision('reject', JSON.stringify(decision));
  return plan;
}

export function planUndo(store: ChangeStore, folder: Folder, includeRejects: boolean): Plan {
  const last = store.lastDecision(includeRejects);
  if (!last) {
    const what = includeRejects ? 'decision' : 'accepted change';
    throw new PlntError(
      'not_found',
      `There is no ${what} to undo.`,
      'Only decisions of this session can be undone.',
    );
  }
  const plan = emptyPlan(`undo_${last.action}`);
  const kept: Decided[] = [];
  const keep = (decided: Decided, reason: string): void => {
    kept.push(decided);
    plan.result.conflicts.push({ path: decided.file.path, reason });
  };
  const decision = (JSON.parse(store.decision(last.id)) as Decided[]).filter((decided) => {
    const fits = decided.paths.every((path) => withTakenBack(store, path, last.action));
    if (!fits) keep(decided, 'The same lines have a newer pending change. Reject that one first.');
    return fits;
  });

  if (last.action === 'reject') {
    for (const decided of decision) putBack(store, decided, 'reject');
    plan.result.files = decision.map(({ file }) => file);
    store.replaceDecision(last.id, kept.length ? JSON.stringify(kept) : null);
    return plan;
  }

  const paths = decision.flatMap((decided) => decided.paths.map(({ path }) => path));
  const read = caseExact(folder.root, paths, folder.read);
  const reverts = decision.flatMap((decided) => {
    const weaves = decided.paths
      .map(({ path, taken }) => ({ path, stored: inverse(unpack(taken)) }))
      .reverse();
    const parts = setAgainst(
      read,
      weaves.filter(({ stored }) => isPending(stored)),
    ).flatMap(pathsOf);
    if (!parts.some((part) => part.conflict))
      return [{ decided, writes: parts.filter(({ weave }) => isPending(weave)) }];
    keep(decided, 'Undoing it would lose an edit that you made since. Take that edit back first.');
    return [];
  });
  obstaclesOf(
    folder,
    reverts.map(({ writes }) => writes),
  ).forEach((reason, index) => {
    const { decided, writes } = reverts[index]!;
    if (reason) keep(decided, reason);
    else plan.jobs.push(jobOf(folder, decided, writes));
  });
  return { ...plan, undoes: { id: last.id, kept } };
}
