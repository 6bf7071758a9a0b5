import * as vscode from 'vscode';
import type { AgentsOverview } from '../../runtime/protocol/bundles.ts';
import { explain } from '../../runtime/protocol/errors.ts';
import { openFolder } from '../folders.ts';
import type { Runtime } from '../runtime.ts';

/** The agents as this window sees them. Nothing is loaded until it is asked for. */
export interface Overview extends vscode.Disposable {
  /** The folder whose own agents and servers count. One that is not trusted defines nothing. */
  workspace: () => string | undefined;
  load: () => Promise<AgentsOverview>;
  /** How the newest load ended. */
  latest: () => { overview: AgentsOverview | null; failure: string | null };
  onDidLoad: vscode.Event<void>;
}

export function createOverview({ call }: Runtime): Overview {
  const loaded = new vscode.EventEmitter<void>();
  let latest: ReturnType<Overview['latest']> = { overview: null, failure: null };
  let loads = 0;
  let shown = 0;
  let folder = openFolder();

  function workspace(): string | undefined {
    // While the view itself is in front, no file says which of several folders is meant.
    const isOpen = vscode.workspace.workspaceFolders?.some(({ uri }) => uri.fsPath === folder);
    if (vscode.window.activeTextEditor || !isOpen) folder = openFolder();
    return (vscode.workspace.isTrusted && folder) || undefined;
  }

  async function load(): Promise<AgentsOverview> {
    const turn = ++loads;
    const settle = (outcome: typeof latest): void => {
      if (turn < shown) return;
      shown = turn;
      latest = outcome;
      loaded.fire();
    };
    try {
      const overview = await call('agents_overview', { workspace: workspace() });
      settle({ overview, failure: null });
      return overview;
    } catch (error) {
      settle({ ...latest, failure: explain(error) });
      throw error;
    }
  }

  const registrations = vscode.Disposable.from(loaded, vscode.window.onDidChangeActiveTextEditor(workspace));
  return {
    workspace,
    load,
    latest: () => latest,
    onDidLoad: loaded.event,
    dispose: () => void registrations.dispose(),
  };
}
