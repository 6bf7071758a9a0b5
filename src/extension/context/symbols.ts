import * as vscode from 'vscode';
import type { Excerpt } from '../../runtime/protocol/attachments.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { realPathOf } from '../folders.ts';
import { linesOf } from './excerpts.ts';

/** A language server that is still starting must not hold up the list or the message. */
const PATIENCE_MS = 3000;
/** Taken when no provider tells where a symbol ends. */
const GUESSED_LINES = 60;

export interface FoundSymbol {
  name: string;
  kind: vscode.SymbolKind;
  uri: vscode.Uri;
  range: vscode.Range;
}

async function provided<T>(command: string, argument: unknown): Promise<T[]> {
  const late = new Promise<undefined>((resolve) => setTimeout(() => resolve(undefined), PATIENCE_MS));
  const found = vscode.commands.executeCommand<T[] | undefined>(command, argument);
  return (await Promise.race([found, late]).catch(() => undefined)) ?? [];
}

/** TypeScript lists a function as `name()` in the workspace and as `name` in its file. */
const bare = (name: string): string => name.replace(/\(\)$/, '');

async function symbolsIn(uri: vscode.Uri): Promise<FoundSymbol[]> {
  const flatten = ({ name, kind, range, children }: vscode.DocumentSymbol): FoundSymbol[] => [
    { name: bare(name), kind, uri, range },
    ...(children ?? []).flatMap(flatten),
  ];
  return (await provided<vscode.DocumentSymbol>('vscode.executeDocumentSymbolProvider', uri)).flatMap(
    flatten,
  );
}

/** The active file's symbols, since not every language has a workspace search, and then the workspace's. */
export async function findSymbols(query: string, active: vscode.Uri | undefined): Promise<FoundSymbol[]> {
  const [near, all] = await Promise.all([
    active ? symbolsIn(active) : [],
    provided<vscode.SymbolInformation>('vscode.executeWorkspaceSymbolProvider', query),
  ]);
  const far = all
    .map(({ name, kind, location: { uri, range } }) => ({ name: bare(name), kind, uri, range }))
    .filter(({ uri }) => !near.length || uri.toString() !== active?.toString());
  return [...near, ...far];
}

/** A symbol's text as it is now. It may have moved since it was picked at `line`. */
export async function symbolExcerpt(path: string, name: string, line: number): Promise<Excerpt> {
  const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
  const symbols = await symbolsIn(document.uri);
  const distance = ({ range }: FoundSymbol): number => Math.abs(range.start.line + 1 - line);
  const [nearest] = symbols
    .filter((symbol) => symbol.name === name)
    .sort((a, b) => distance(a) - distance(b));
  if (!nearest && !document.getText().includes(name))
    throw new PlntError('not_found', `"${name}" is no longer in ${path}.`, 'Remove it from the message.');
  const [first, last] = nearest
    ? [nearest.range.start.line, nearest.range.end.line]
    : [line - 1, line - 1 + GUESSED_LINES];
  return { path: realPathOf(path), ...linesOf(document, first, last) };
}
