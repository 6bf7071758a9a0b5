import { setTimeout as sleep } from 'node:timers/promises';
import type { ChangeStore } from '../../protocol/change-store.ts';
import type { Changes, ReviewResult, Selection, Sides } from '../../protocol/changes.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { Owner } from '../../protocol/owner.ts';
import type { Folder } from '../folder.ts';
import { hunksOf, sidesOf, summaryOf } from './hunks.ts';
import { carryOut, type Journal, recoverApply } from './journal.ts';
import { type Outcome, outcomeOf } from './outcome.ts';
import { patchOf } from './patch.ts';
import { isShown, loadPending, pathsOf, type PendingFile } from './pending.ts';
import {
  type Plan,
  planAccept,
  planReject,
  planResolve,
  planRewind,
  planUndo,
  type Resolution,
} from './plans.ts';

/** A session's pending changes against the user's folder. Reading them writes nothing. */
export interface Review {
  changes: () => Changes;
  sides: (path: string) => Sides;
  /** `prefix`, such as `packages/api/`, goes before every path. */
  patch: (prefix?: string) => Buffer;
  outcome: () => Outcome;
  apply: (selection: Selection) => Promise<ReviewResult>;
  /** `runs` must be the session's latest: their pending work goes, and what it replaced is pending again. */
  reject: (
    selection: Selection | { runs: string[] },
    options?: { dry_run?: boolean },
  ) => Promise<ReviewResult>;
  undo: (options?: { include_rejects?: boolean }) => Promise<ReviewResult>;
  resolveConflict: (resolution: Resolution) => Promise<ReviewResult>;
}

const BUSY_WAIT_MS = 30_000;
const BUSY_POLL_MS = 15;

/** `folder` has the buffers of one moment, so open a review for each request. */
export function openReview(store: ChangeStore, folder: Folder, owner: Owner): Review {
  const shown = (wanted?: (path: string) => boolean): PendingFile[] => {
    recoverApply(store, owner);
    return loadPending(store, folder, wanted).filter(isShown);
  };

  function fileAt(path: string): PendingFile {
    const files = shown((each) => each === path);
    const file = files.find((each) => pathsOf(each).some((part) => part.path === path));
    if (file) return file;
    throw new PlntError('not_found', `No change to ${path} is pending.`, 'List the pending changes again.');
  }

  /** One decision at a time in a session, whichever process makes it. */
  async function decide(makePlan: () => Plan): Promise<ReviewResult> {
    for (const deadline = Date.now() + BUSY_WAIT_MS; Date.now() < deadline; await sleep(BUSY_POLL_MS)) {
      recoverApply(store, owner);
      const begun = store.transaction(() => (store.journal() ? null : begin(makePlan())));
      if (!begun) continue;
      const { result, journal } = begun;
      if (!journal) return result;
      const failures = await carryOut(store, folder, journal);
      for (const job of journal.jobs) {
        const reason = failures.get(job);
        if (reason === undefined) result.files.push(job.decided.file);
        else result.conflicts.push({ path: job.decided.file.path, reason });
      }
      return result;
    }
    throw new PlntError(
      'conflict',
      "This session's changes are being applied elsewhere.",
      'Try again when that has ended.',
    );
  }

  function begin({ result, jobs, undoes }: Plan): { result: ReviewResult; journal?: Journal } {
    if (!jobs.length) return { result };
    const temporary = `.plnt-${Math.random().toString(36).slice(2)}`;
    const journal = { owner: owner.id(), root: folder.root, temporary, jobs, undoes };
    store.setJournal(JSON.stringify(journal));
    return { result, journal };
  }

  return {
    changes() {
      return {
        files: shown().map((file) => summaryOf(file, hunksOf(file))),
        undo: store.lastDecision(true)?.action ?? null,
      };
    },
    sides: (path) => sidesOf(fileAt(path)),
    patch: (prefix = '') => patchOf(shown(), prefix),
    outcome: () => outcomeOf(folder, shown()),
    apply: (selection) => decide(() => planAccept(store, folder, selection)),
    reject: (selection, { dry_run = false } = {}) =>
      decide(() =>
        'runs' in selection
          ? planRewind(store, folder, selection.runs, dry_run)
          : planReject(store, folder, selection, dry_run),
      ),
    undo: ({ include_rejects = false } = {}) => decide(() => planUndo(store, folder, include_rejects)),
    resolveConflict: (resolution) =>
      decide(() => planResolve(store, folder, fileAt(resolution.path), resolution)),
  };
}
