import path from 'node:path';
import { unlessAborted } from '../../protocol/abort.ts';
import type { FileChange } from '../../protocol/changes.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { Emit } from '../../protocol/events.ts';
import type { Owner } from '../../protocol/owner.ts';
import { type ChangeSet, MAX_CHANGE_BYTES } from '../changes/change-set.ts';
import type { Content } from '../content.ts';
import { type Folder, PLAIN_MODE, readContent } from '../folder.ts';
import { parentOf, relativeTo } from '../paths.ts';
import type { CommandPlace, PrivateCopy } from '../private-copy.ts';
import type { DiskCopy } from './disk-copy.ts';
import { isPlainFolder, lstat, MAX_FILE_BYTES, realPathOf, removeTree } from './disk.ts';
import { createFilter } from './filter.ts';
import { childrenInView, childrenOnDisk, dropObstructed, listTree, outlineOf } from './listing.ts';
import { createLock } from './lock.ts';
import { checksCopyOf, searchFolderOf } from './pool.ts';
import { createSearch } from './search.ts';
import { type Place, readUsers, refusal, resolve, verdictOn, type View, visibleBuffers } from './view.ts';
import type { Ready } from './worker.ts';

export { removeCopy } from './pool.ts';

export interface CopyOptions {
  sessionId: string;
  folder: Folder;
  /** Already refreshed against `folder`. */
  changes: Omit<ChangeSet, 'refresh'>;
  /** Opens the session's second copy, in which each command starts without what earlier ones left. */
  forChecks?: boolean;
  /** The tenant's `work` folder. */
  workDir: string;
  plntHome: string;
  owner: Owner;
  env: NodeJS.ProcessEnv;
  /** The built copy/worker.ts. */
  workerFile: string;
  maxMb: number;
  /** Patterns, as in `.gitignore`, of ignored or secret files that the user wants in the copy. */
  include: string[];
  /** Whether commands may see git's history. `own`: unless it is that of a repository above the folder. */
  history: boolean | 'own';
  emit: Emit;
}

/** The private copy for the length of one run. */
export interface RunCopy extends PrivateCopy {
  /** A short picture of the workspace for a prompt. */
  outline: () => Promise<string>;
  /** Starts filling the copy in the background. A failure is left for a command to meet. */
  prefill: (signal: AbortSignal) => void;
  /** No event is emitted after the call. The promise also covers clearing out old copies, which can be slow. */
  close: () => Promise<void>;
}

const bytesOf = (content: Content): Buffer | null => (content?.kind === 'file' ? content.bytes : null);

const changeOf = (file: string, before: Content, after: Content): FileChange => ({
  path: file,
  op: !before ? 'created' : after ? 'modified' : 'deleted',
});

const isFolderError = ({ path: file }: Place): PlntError =>
  new PlntError(
    'invalid',
    `${file || '.'} is a folder.`,
    'Name a file. list_files shows what a folder holds.',
  );

const notFoundError = (given: string): PlntError =>
  new PlntError('not_found', `${given} does not exist.`, 'list_files shows what there is.');

/** Opens a session's workspace for one run. It copies nothing until a command needs it. */
export function openCopy(options: CopyOptions): RunCopy {
  const { folder, changes, forChecks, owner, env, include, maxMb, workerFile, emit } = options;
  const { root } = folder;
  const sessionId = forChecks ? checksCopyOf(options.sessionId) : options.sessionId;
  const [workDir, plntHome] = [realPathOf(options.workDir), realPathOf(options.plntHome)];
  const filter = createFilter({ root, plntHome, env, include });
  const { git } = filter.top;
  const history = options.history === 'own' ? !git?.lead : options.history;
  const prefix = history && git ? git.lead.slice(0, -1) : '';
  const top = path.join(workDir, sessionId);
  const dir = path.join(top, prefix);

  const versions = new Map(changes.overlay());
  const view: View = { folder, filter, dir, versions, changed: new Set(versions.keys()) };
  dropObstructed(view);
  /** The versions that the copy on disk may lack. */
  const ahead = new Set<string>();
  const lock = createLock();
  let search: ReturnType<typeof createSearch> | undefined;
  let loading: Promise<DiskCopy> | undefined;
  let disk: DiskCopy | undefined;
  /** The fill over which `versions` were last put. */
  let filled: Ready | undefined;
  let closing: Promise<void> | undefined;

  function setVersion(file: string, content: Content, changed: boolean): void {
    versions.set(file, content);
    ahead.add(file);
    if (changed) view.changed.add(file);
  }

  /** Takes in the review decisions made since the last step. */
  function catchUp(): void {
    for (const [file, content] of changes.altered()) setVersion(file, content, true);
  }

  function find(given: string): Place {
    catchUp();
    return resolve(view, given);
  }

  /** A file of the workspace, which from now on stays as it is until an agent or a review changes it. */
  function touch(place: Place): Content {
    let content = versions.get(place.path);
    if (content === undefined && (content = readUsers(view, place))) setVersion(place.path, content, false);
    return content;
  }

  /** Whether commands left something at a path that is no part of the workspace, such as build output. */
  function hasOutput({ path: file }: Place, kind: 'isFile' | 'isDirectory'): boolean {
    if (
      !filled ||
      versions.has(file) ||
      !isPlainFolder(top, relativeTo(top, path.join(dir, parentOf(file)))!)
    ) {
      return false;
    }
    const stat = lstat(path.join(dir, file));
    return stat !== undefined && stat[kind]() && stat.size <= MAX_FILE_BYTES;
  }

  /** Under the lock, since a running command could swap a folder for a link between the look and the read. */
  const fromOutput = async <T>(
    place: Place,
    kind: 'isFile' | 'isDirectory',
    read: () => T,
  ): Promise<T | undefined> =>
    hasOutput(place, kind) ? lock(() => (hasOutput(place, kind) ? read() : undefined)) : undefined;

  async function fill(signal?: AbortSignal): Promise<Ready> {
    loading ??= import('./disk-copy.ts').then(({ openDiskCopy }) => {
      const contents = { root, plntHome, env, include, maxMb, maxChangeBytes: MAX_CHANGE_BYTES, history };
      return openDiskCopy({
        ...contents,
        top,
        prefix,
        clean: forChecks,
        sessionId,
        workDir,
        owner,
        workerFile,
        emit,
      });
    });
    disk = await loading;
    if (closing) throw new PlntError('conflict', 'The run has ended.');
    return disk.fill(signal);
  }

  async function prepare(ready: Ready, { put, scratch }: DiskCopy): Promise<CommandPlace> {
    catchUp();
    if (filled !== ready) for (const file of [...versions.keys(), ...visibleBuffers(view)]) ahead.add(file);
    filled = ready;
    const contents = new Map(
      [...ahead].map((file) => [file, versions.has(file) ? versions.get(file)! : folder.read(file)]),
    );
    ahead.clear();
    await put(contents);
    // A repository of dotfiles has the user's home as its root, and their toolchains inside.
    const around = git ? [git.repository.root, git.repository.commonDir].filter((at) => at !== env.HOME) : [];
    const hidden = [...new Set([root, ...around])];
    return {
      dir,
      top,
      folder: root,
      scratch,
      hidden,
      readable: ready.borrowed,
      secretsLeftOut: ready.secrets,
    };
  }

  async function record(
    agent: string,
    { collect }: DiskCopy,
  ): Promise<{ changed: FileChange[]; notes: string[] }> {
    const { differences, notes } = await collect();
    if (differences.length > 0) {
      changes.batch(() =>
        differences.forEach(({ path, before, after }) => changes.record(path, before, after, agent)),
      );
    }
    for (const { path: file, after } of differences) {
      setVersion(file, after, true);
      ahead.delete(file);
    }
    return { changed: differences.map(({ path, before, after }) => changeOf(path, before, after)), notes };
  }

  return {
    async read(given) {
      const place = find(given);
      if (place.kind === 'folder') throw isFolderError(place);
      const verdict = verdictOn(view, place);
      if (place.kind === 'file' && (verdict === 'in' || verdict === 'dependency')) {
        return { path: place.path, bytes: bytesOf(verdict === 'in' ? touch(place) : readUsers(view, place)) };
      }
      const output = await fromOutput(place, 'isFile', () => readContent(dir, place.path));
      if (!output && verdict !== 'in' && (place.kind === 'file' || verdict === 'home'))
        throw refusal(place.path, verdict);
      return { path: place.path, bytes: bytesOf(output ?? null) };
    },

    async list(given, depth, limit) {
      const place = find(given);
      const verdict = verdictOn(view, place);
      const shown = verdict === 'in' || verdict === 'dependency';
      if (shown && place.kind === 'file') return { entries: [place.path], truncated: false };
      if (!shown || place.kind === 'absent') {
        const output = await fromOutput(place, 'isDirectory', () =>
          listTree(childrenOnDisk(dir), place.path, depth, limit),
        );
        if (output) return output;
      }
      if (place.kind === 'absent') throw notFoundError(given);
      const listing = listTree(childrenInView(view), place.path, depth, limit);
      if (!shown && listing.entries.length === 0) throw refusal(place.path, verdict);
      return listing;
    },

    async searchScopes(given) {
      const place = find(given);
      const verdict = verdictOn(view, place);
      const scopes =
        place.kind === 'absent'
          ? []
          : await (search ??= createSearch(view, searchFolderOf(workDir, sessionId)))(place);
      if (scopes.length > 0) return scopes;
      if (hasOutput(place, 'isDirectory') || hasOutput(place, 'isFile')) {
        throw new PlntError(
          'invalid',
          `${given} is a command's output, which search skips.`,
          'Read it, or run grep on it.',
        );
      }
      throw verdict === 'in' || place.kind === 'absent' ? notFoundError(given) : refusal(place.path, verdict);
    },

    update: (given, writer, change) =>
      lock(() => {
        const place = find(given);
        if (place.kind === 'folder') throw isFolderError(place);
        const verdict = verdictOn(view, place);
        if (verdict !== 'in' && (place.kind === 'file' || verdict === 'home'))
          throw refusal(place.path, verdict);
        const before = place.kind === 'file' ? touch(place) : null;
        const bytes = change({ path: place.path, bytes: bytesOf(before) });
        if (bytesOf(before)?.equals(bytes)) return null;
        const after: Content = {
          kind: 'file',
          bytes,
          mode: before?.kind === 'file' ? before.mode : PLAIN_MODE,
        };
        changes.record(place.path, before, after, writer.agent);
        setVersion(place.path, after, true);
        return changeOf(place.path, before, after);
      }, writer),

    async command(writer, run) {
      const whole = (): Promise<Ready> => writer.waiting(unlessAborted(fill(), writer.signal));
      writer.signal.throwIfAborted();
      // Other agents go on writing while the copy fills.
      await whole();
      return lock(async () => {
        const place = await prepare(await whole(), disk!);
        const [outcome] = await Promise.allSettled([(async () => run(place))()]);
        const recorded = await record(writer.agent, disk!);
        if (outcome.status === 'rejected') throw outcome.reason;
        return { result: outcome.value, ...recorded };
      }, writer);
    },

    relativize: (output) =>
      output
        .replaceAll(`file://${dir}/`, '')
        .replaceAll(dir + path.sep, '')
        .replaceAll(dir, '.'),

    outline: () => Promise.resolve(outlineOf(view)),

    prefill(signal) {
      fill(signal).catch(() => {});
    },

    close() {
      disk?.cancel();
      if (search && !closing) removeTree(searchFolderOf(workDir, sessionId));
      return (closing ??= lock(() => disk?.close()));
    },
  };
}
