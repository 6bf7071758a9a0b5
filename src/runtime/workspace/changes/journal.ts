/**
 * The only code that writes to the user's folder. What is to be written is stored first, each file is
 * replaced in one step, and every step may be repeated, so that anyone can finish what a dead process began.
 */
import fs from 'node:fs';
import { join, posix } from 'node:path';
import type { ChangeStore } from '../../protocol/change-store.ts';
import { explain, PlntError } from '../../protocol/errors.ts';
import type { Owner } from '../../protocol/owner.ts';
import type { Content } from '../content.ts';
import { type Folder, parentsOf, readContent, sameContent, statOf, writeContent } from '../folder.ts';
import { type Decided, putBack } from './decision.ts';
import { caseExact } from './pending.ts';
import { baseOf, contentOf, proposalOf, unpack } from './weave.ts';

/** Writes that land together or not at all. */
export interface Job {
  decided: Decided;
  /** For folders that an undo makes again. */
  modes: [string, number][];
  /** Each takes its packed weave's base to its proposal. */
  writes: { path: string; weave: string; buffer: boolean }[];
}

export interface Journal {
  owner: string;
  root: string;
  temporary: string;
  jobs: Job[];
  /** For an undo: the decision, and those of its files that are not being undone. */
  undoes?: { id: number; kept: Decided[] };
}

/** The jobs that did not land, each with the cause. */
export type Failures = Map<Job, string>;

interface Step {
  job: Job;
  path: string;
  before: Content;
  after: Content;
}

const CHANGED_MEANWHILE = 'The file changed while it was being written. Try again.';

/** The journals that this process is carrying out, by their `temporary`. Any other of its own was given up. */
const underWay = new Set<string>();

export async function carryOut(store: ChangeStore, folder: Folder, journal: Journal): Promise<Failures> {
  underWay.add(journal.temporary);
  try {
    const failures = await writeBuffers(folder, journal);
    finish(store, journal, failures);
    return failures;
  } finally {
    underWay.delete(journal.temporary);
  }
}

async function writeBuffers(folder: Folder, journal: Journal): Promise<Failures> {
  const failures: Failures = new Map();
  for (const { job, path, before, after } of stepsOf(journal, true)) {
    try {
      if (before?.kind !== 'file' || after?.kind !== 'file') throw new Error('It has unsaved edits.');
      if (!before.bytes.equals(after.bytes) && !(await folder.editBuffer(path, after.bytes))) {
        throw new Error(CHANGED_MEANWHILE);
      }
      if (before.mode !== after.mode && readContent(folder.root, path)?.kind === 'file') {
        fs.chmodSync(join(folder.root, path), after.mode);
      }
    } catch (error) {
      failures.set(job, explain(error));
    }
  }
  return failures;
}

/**
 * Ends the apply or undo that a dead process left in this session, or that this one could not store the end of.
 * A file that is still as it was gets written. For one that the user has edited since, or that was a buffer, the
 * decision is withdrawn.
 */
export function recoverApply(store: ChangeStore, owner: Owner): void {
  if (!store.journal()) return;
  const journal = store.transaction(() => {
    const data = store.journal();
    const found = data ? (JSON.parse(data) as Journal) : null;
    if (!found) return null;
    if (found.owner === owner.id() ? underWay.has(found.temporary) : owner.isAlive(found.owner)) return null;
    store.setJournal(JSON.stringify({ ...found, owner: owner.id() }));
    return found;
  });
  if (!journal) return;
  for (const dir of new Set(
    journal.jobs.flatMap((job) => job.writes.map(({ path }) => posix.dirname(path))),
  )) {
    attempt(() => writeContent(journal.root, posix.join(dir, journal.temporary), null));
  }
  const buffered = journal.jobs.filter((job) => job.writes.some((write) => write.buffer));
  finish(store, journal, new Map(buffered.map((job) => [job, 'The editor has gone.'])));
}

function stepsOf(journal: Journal, buffer: boolean): Step[] {
  return journal.jobs.flatMap((job) =>
    job.writes
      .filter((write) => write.buffer === buffer)
      .map(({ path, weave: data }) => {
        const weave = unpack(data);
        return { job, path, before: contentOf(baseOf(weave)), after: contentOf(proposalOf(weave)) };
      }),
  );
}

function finish(store: ChangeStore, journal: Journal, failures: Failures): void {
  writeFiles(journal, failures);
  const landed = journal.jobs.filter((job) => !failures.has(job)).map((job) => job.decided);
  const failed = [...failures.keys()].map((job) => job.decided);
  store.transaction(() => {
    for (const decided of journal.undoes ? landed : failed) putBack(store, decided, 'accept');
    if (journal.undoes) {
      const kept = [...journal.undoes.kept, ...failed];
      store.replaceDecision(journal.undoes.id, kept.length ? JSON.stringify(kept) : null);
    } else if (landed.length) store.addDecision('accept', JSON.stringify(landed));
    store.setJournal(null);
  });
}

function writeFiles(journal: Journal, failures: Failures): void {
  const { root, temporary } = journal;
  const steps = stepsOf(journal, false);
  const read = caseExact(
    root,
    steps.map(({ path }) => path),
    (path) => readContent(root, path),
  );
  const replace = (path: string, before: Content, after: Content): void => {
    if (sameContent(read(path), after)) return;
    if (!before && isFolder(root, path)) removeEmptyTree(join(root, path));
    const check = (): void => {
      if (before ? sameContent(read(path), before) : !statOf(root, path)) return;
      throw new PlntError('conflict', CHANGED_MEANWHILE);
    };
    writeContent(root, path, after, { durable: true, check, temporary });
  };
  const take = ({ job, path, before, after }: Step): void => {
    try {
      if (!failures.has(job)) replace(path, before, after);
    } catch (error) {
      failures.set(job, explain(error));
    }
  };

  // Removals come first: they make room for a folder in a file's place, and for a name in other letter case.
  const [removals, writes] = [steps.filter(({ after }) => !after), steps.filter(({ after }) => after)];
  removals.forEach(take);
  const needed = new Set(writes.flatMap(({ path }) => parentsOf(path)));
  const emptied = removals.flatMap(({ job, path }) => (journal.undoes ? job.decided.made : parentsOf(path)));
  removeIfEmpty(
    root,
    emptied.filter((dir) => !needed.has(dir)),
  );
  writes.forEach(take);
  for (const [dir, mode] of journal.jobs.flatMap((job) => job.modes)) {
    attempt(() => isFolder(root, dir) && fs.chmodSync(join(root, dir), mode));
  }

  for (const { job, path, before, after } of removals) {
    if (failures.has(job) && job.writes.length > 1) attempt(() => replace(path, after, before));
  }
  removeIfEmpty(root, journal.undoes ? [] : [...failures.keys()].flatMap((job) => job.decided.made));
}

function isFolder(root: string, path: string): boolean {
  return [...parentsOf(path), path].every((each) => statOf(root, each)?.isDirectory());
}

function removeIfEmpty(root: string, dirs: string[]): void {
  for (const dir of [...new Set(dirs)].sort((a, b) => b.length - a.length)) {
    attempt(() => isFolder(root, dir) && fs.rmdirSync(join(root, dir)));
  }
}

function removeEmptyTree(dir: string): void {
  for (const entry of fs.readdirSync(dir, { withFileTypes: true })) {
    if (entry.isDirectory()) removeEmptyTree(join(dir, entry.name));
  }
  fs.rmdirSync(dir);
}

function attempt(tidyUp: () => unknown): void {
  try {
    tidyUp();
  } catch {
    // Something else is there now, and it stays.
  }
}
