import path from 'node:path';
import * as vscode from 'vscode';
import { type OpenFolder, type Suggestion } from '../../runtime/protocol/drafts.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { folderOf, openFolders } from '../folders.ts';
import { allTabs } from '../review/uris.ts';
import { chipAt, GIT_DIFF, PROBLEMS } from './chips.ts';
import { problemsIn } from './excerpts.ts';
import type { FileIndex } from './file-index.ts';
import { bestMatches, candidateOf, marksIn } from './fuzzy.ts';
import { findSymbols } from './symbols.ts';

const MAX_ROWS = 30;
const MAX_FILES_BEFORE_SYMBOLS = 12;
const MAX_SYMBOLS = 10;
const SYMBOL_ICONS: Partial<Record<vscode.SymbolKind, string>> = {
  [vscode.SymbolKind.Class]: 'symbol-class',
  [vscode.SymbolKind.Struct]: 'symbol-class',
  [vscode.SymbolKind.Interface]: 'symbol-interface',
  [vscode.SymbolKind.Enum]: 'symbol-enum',
  [vscode.SymbolKind.Variable]: 'symbol-variable',
  [vscode.SymbolKind.Constant]: 'symbol-constant',
  [vscode.SymbolKind.Property]: 'symbol-field',
  [vscode.SymbolKind.Field]: 'symbol-field',
  [vscode.SymbolKind.String]: 'symbol-key',
};

export interface MentionQuery {
  /** What follows the `@`. A leading `#` asks for symbols alone. */
  query: string;
  folders: OpenFolder[];
  active: vscode.Uri | undefined;
}

const relativeTo = (folder: OpenFolder, file: string): string =>
  path.relative(folder.path, file).replaceAll(path.sep, '/');

/** Where a row is. With several folders open that starts with the folder's name. */
function placeOf(folder: OpenFolder, relative: string): string {
  return [openFolders().length > 1 && folder.name, relative].filter((part) => part && part !== '.').join('/');
}

function pathRow(kind: 'file' | 'folder', folder: OpenFolder, relative: string, query: string): Suggestion {
  const label = path.posix.basename(relative) || folder.name;
  const chip = chipAt(kind, path.join(folder.path, relative), label);
  return {
    icon: chip.secret ? 'lock' : kind,
    label,
    detail: relative && placeOf(folder, path.posix.dirname(relative)),
    marks: marksIn(label, query),
    insert: (relative || folder.name) + (kind === 'folder' ? '/' : ''),
    chip,
  };
}

function wholeRows({ query, folders }: MentionQuery): Suggestion[] {
  const wanted = (...words: string[]): boolean => words.some((word) => word.startsWith(query.toLowerCase()));
  const rows = [];
  if (wanted('problems', 'errors', 'warnings')) {
    const { length } = problemsIn((uri) => folders.some((folder) => folder.path === folderOf(uri)));
    rows.push({
      chip: PROBLEMS,
      icon: 'warning',
      insert: 'problems',
      detail: length ? plural(length, 'problem') : 'None now',
    });
  }
  if (folders.length > 0 && wanted('diff', 'git', 'git-diff', 'changes'))
    rows.push({ chip: GIT_DIFF, icon: 'git-compare', insert: 'diff', detail: 'Uncommitted changes' });
  return rows.map((row) => ({ ...row, label: row.chip.label, marks: marksIn(row.chip.label, query) }));
}

function openFileRows({ folders }: MentionQuery): Suggestion[] {
  const files = allTabs().flatMap(({ input }) =>
    input instanceof vscode.TabInputText ? input.uri.fsPath : [],
  );
  return [...new Set(files)].flatMap((file) => {
    const folder = folders.find((open) => open.path === folderOf(vscode.Uri.file(file)));
    return folder ? pathRow('file', folder, relativeTo(folder, file), '') : [];
  });
}

async function pathRows(index: FileIndex, search: MentionQuery): Promise<Suggestion[]> {
  const { query, folders } = search;
  const lists = await Promise.all(folders.map((folder) => index.entries(folder, openFolders().length > 1)));
  const typed = query.replace(/^\.?\//, '');
  // With nothing typed, the top of each folder is a better start than whatever was listed first.
  const found = typed
    ? bestMatches(
        lists.flatMap((entries) => bestMatches(entries, typed, MAX_ROWS)),
        typed,
        MAX_ROWS,
      )
    : lists.flatMap((entries) =>
        entries.filter((entry) => !/^\.|\//.test(entry.path)).sort((a, b) => a.path.localeCompare(b.path)),
      );
  const open = typed ? [] : openFileRows(search);
  const rest = found.slice(0, MAX_ROWS).map(({ kind, folder, path }) => pathRow(kind, folder, path, typed));
  return [...open, ...rest.filter((row) => !open.some(({ chip }) => chip?.path === row.chip?.path))];
}

async function symbolRows({ query, folders, active }: MentionQuery, limit: number): Promise<Suggestion[]> {
  const candidates = (await findSymbols(query, active)).flatMap((symbol) => {
    const folder = folders.find((open) => open.path === folderOf(symbol.uri));
    return folder ? { ...candidateOf(symbol.name), symbol, folder } : [];
  });
  return bestMatches(candidates, query, limit).map(({ symbol: { name, kind, uri, range }, folder }) => ({
    icon: SYMBOL_ICONS[kind] ?? 'symbol-method',
    label: name,
    detail: `${placeOf(folder, relativeTo(folder, uri.fsPath))}:${range.start.line + 1}`,
    marks: marksIn(name, query),
    insert: name,
    chip: chipAt('symbol', uri.fsPath, name, range.start.line + 1),
  }));
}

/** Symbols take longer than files, so `early` gets the list without them, and they only ever join its end. */
export async function findMentions(
  index: FileIndex,
  search: MentionQuery,
  early: (rows: Suggestion[]) => void,
  signal: AbortSignal,
): Promise<Suggestion[]> {
  const { query } = search;
  if (query.startsWith('#')) return symbolRows({ ...search, query: query.slice(1) }, MAX_ROWS);
  const [whole, paths] = [wholeRows(search), await pathRows(index, search)];
  if (!/^[\p{L}\p{N}_$]{2,}$/u.test(query)) return [...whole, ...paths];
  const rows = [...whole, ...paths.slice(0, MAX_FILES_BEFORE_SYMBOLS)];
  early(rows);
  return signal.aborted ? rows : [...rows, ...(await symbolRows(search, MAX_SYMBOLS))];
}
