import * as vscode from 'vscode';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';

/** The read-only sides of a diff. */
export const REVIEW_SCHEME = 'plnt-review';
/** The scratch documents in which a conflict is resolved. */
export const MERGE_SCHEME = 'plnt-merge';

/** All that a document's URI tells, so that a tab can be restored from the URI alone. */
export interface Address {
  session_id: string;
  path: string;
  side: 'before' | 'after';
  /** Which attempt at resolving a conflict. */
  draft?: string;
}

/** The URI keeps the file's own path, so that its name, icon and language are the real file's. */
export function uriOf(
  root: vscode.Uri,
  file: Pick<ChangedFile, 'path' | 'from'>,
  address: Omit<Address, 'path'>,
): vscode.Uri {
  const { session_id, side, draft } = address;
  return vscode.Uri.joinPath(root, (side === 'before' && file.from) || file.path).with({
    scheme: draft ? MERGE_SCHEME : REVIEW_SCHEME,
    query: JSON.stringify({ session_id, path: file.path, side, draft }),
  });
}

export function addressOf(uri: vscode.Uri | undefined, scheme = REVIEW_SCHEME): Address | undefined {
  // Breadcrumbs ask about a document's folders, under the same scheme and with no query.
  return uri?.scheme === scheme && uri.query ? (JSON.parse(uri.query) as Address) : undefined;
}

/** The right side of a diff tab. */
export function uriInTab(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  return tab?.input instanceof vscode.TabInputTextDiff ? tab.input.modified : undefined;
}

export const allTabs = (): vscode.Tab[] => vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
export const activeTab = (): vscode.Tab | undefined => vscode.window.tabGroups.activeTabGroup.activeTab;
