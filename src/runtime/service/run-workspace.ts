import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import type { RulesFor } from '../agent/run-agent.ts';
import type { Supplies } from '../bundles/spec.ts';
import type { WorkspaceState } from '../parent/run.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Emit, Payload } from '../protocol/events.ts';
import type { Session } from '../protocol/transcript.ts';
import { openChangeStore } from '../store/change-store.ts';
import { builtinTools } from '../tools/builtin.ts';
import { openChangeSet } from '../workspace/changes/change-set.ts';
import { type CopyOptions, openCopy, type RunCopy } from '../workspace/copy/open-copy.ts';
import { type Folder, openFolder } from '../workspace/folder.ts';
import type { PrivateCopy } from '../workspace/private-copy.ts';
import { maySeeHistory, othersFolders } from './folder-access.ts';
import type { Caller, Host } from './host.ts';
import { openProjectRules } from './project-rules.ts';
import type { RunContext } from './runs.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

/**
 * Once an agent that can run commands has been at work this long, the copy is filled in the background,
 * so that its first command need not wait. A shorter job never pays for that.
 */
const PREFILL_AFTER_MS = 1500;

/** A session's workspace, for the length of one run. */
export interface RunWorkspace {
  copy: PrivateCopy;
  rulesFor: RulesFor;
  state: WorkspaceState;
  builtinTools: NonNullable<Supplies['builtinTools']>;
  /** Passes an agent's events on, and learns from them that a command may come. */
  watching: (emit: Emit) => Emit;
  close: () => Promise<void>;
}

export const workDirOf = ({ store }: Tenant): string => path.join(store.dir, 'work');

/** The session's folder as the user sees it now. */
export function folderOf({ editor }: Host, root: string): Promise<Folder> {
  if (!fs.existsSync(root)) {
    const hint = 'Put it back to go on with this session. Its pending changes are kept.';
    throw new PlntError('conflict', `The folder ${root} no longer exists.`, hint);
  }
  return openFolder(root, editor);
}

/** Opens a copy under the tenant's limits, and within its reach. */
export function copyOf(
  tenant: Tenant,
  settings: Settings,
  caller: Caller | undefined,
  own: Pick<CopyOptions, 'sessionId' | 'folder' | 'changes' | 'emit' | 'forChecks'>,
): RunCopy {
  const { host } = tenant;
  const copy = openCopy({
    ...own,
    workDir: workDirOf(tenant),
    plntHome: host.home,
    owner: host.owner,
    env: settings.env,
    workerFile: path.join(host.root, 'dist', 'copy-worker.js'),
    maxMb: settings.workspaceMaxMb,
    include: settings.workspaceInclude,
    history: maySeeHistory(tenant, own.folder.root, caller),
  });
  return {
    ...copy,
    command: (writer, run) =>
      copy.command(writer, (place) => run({ ...place, hidden: [...place.hidden, ...othersFolders(tenant)] })),
  };
}

/** Brings the user's edits into the private copy, and opens it. Undefined for a session with no workspace. */
export async function openRunWorkspace(
  tenant: Tenant,
  { session_id, workspace, folder: root }: Session,
  settings: Settings,
  { run_id, signal, emitAs }: RunContext,
  caller: Caller | undefined,
): Promise<RunWorkspace | undefined> {
  if (root === null) return undefined;
  const { host, store } = tenant;
  const folder = await folderOf(host, root);
  const changes = openChangeSet(openChangeStore(store.db, session_id), run_id);
  const conflicted = changes.refresh(folder);
  let ripgrepPath = settings.ripgrep;
  const ripgrep = (): string => (ripgrepPath ??= findRipgrep(host));
  const copy = copyOf(tenant, settings, caller, { sessionId: session_id, folder, changes, emit: emitAs('') });
  let prefill: NodeJS.Timeout | undefined;
  return {
    copy,
    rulesFor: openProjectRules(folder, copy),
    state: {
      name: workspace ?? root,
      outline: await copy.outline(),
      pending: [...changes.overlay().keys()],
      conflicted,
    },
    builtinTools: (names, agent) => builtinTools(names, { copy, agent, sandbox: host.sandbox, ripgrep }),
    watching: (emit) => (kind, payload) => {
      emit(kind, payload);
      if (kind === 'agent_spawned' && (payload as Payload<'agent_spawned'>).tools.includes('execute')) {
        prefill ??= setTimeout(() => copy.prefill(signal), PREFILL_AFTER_MS);
      }
    },
    async close() {
      clearTimeout(prefill);
      await copy.close();
    },
  };
}

/** The one that was installed with plnt, else whichever is on PATH. */
function findRipgrep({ root }: Host): string {
  const program = process.platform === 'win32' ? 'rg.exe' : 'rg';
  try {
    const require = createRequire(path.join(root, 'dist', 'runtime.js'));
    return createRequire(require.resolve('@vscode/ripgrep')).resolve(
      `@vscode/ripgrep-${process.platform}-${process.arch}/bin/${program}`,
    );
  } catch {
    return program;
  }
}
