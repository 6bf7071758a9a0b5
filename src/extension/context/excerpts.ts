import * as vscode from 'vscode';
import type { Excerpt } from '../../runtime/protocol/attachments.ts';
import { realPathOf } from '../folders.ts';

const MAX_PROBLEMS = 200;
const LINES_AROUND = 10;

/** Whole lines, counted from 0, as far as the document has them. */
export function linesOf(document: vscode.TextDocument, first: number, last: number): Omit<Excerpt, 'path'> {
  const range = document.validateRange(
    new vscode.Range(Math.max(0, first), 0, last, Number.MAX_SAFE_INTEGER),
  );
  return { line: range.start.line + 1, text: document.getText(range) };
}

export const isProblem = ({ severity }: vscode.Diagnostic): boolean =>
  severity <= vscode.DiagnosticSeverity.Warning;

function describe({ range, severity, message, source, code }: vscode.Diagnostic): string {
  const origin = [source, typeof code === 'object' ? code.value : code].filter(Boolean).join(' ');
  const level = vscode.DiagnosticSeverity[severity].toLowerCase();
  return `line ${range.start.line + 1}: ${level}: ${message}${origin && ` (${origin})`}`;
}

/** The errors and warnings of the files that `wanted` accepts, errors first. */
export function problemsIn(wanted: (uri: vscode.Uri) => boolean): [vscode.Uri, vscode.Diagnostic][] {
  return vscode.languages
    .getDiagnostics()
    .filter(([uri, all]) => uri.scheme === 'file' && all.some(isProblem) && wanted(uri))
    .flatMap(([uri, all]) => all.filter(isProblem).map((one): [vscode.Uri, vscode.Diagnostic] => [uri, one]))
    .sort(([, a], [, b]) => a.severity - b.severity);
}

export function problemExcerpts(problems: [vscode.Uri, vscode.Diagnostic][]): Excerpt[] {
  const files = Map.groupBy(problems.slice(0, MAX_PROBLEMS), ([uri]) => uri.fsPath);
  const excerpts: Excerpt[] = [...files].map(([path, own]) => ({
    path: realPathOf(path),
    text: own.map(([, problem]) => describe(problem)).join('\n'),
  }));
  if (problems.length > MAX_PROBLEMS) excerpts.push({ text: `And ${problems.length - MAX_PROBLEMS} more.` });
  return excerpts.length ? excerpts : [{ text: 'The editor reports no errors or warnings.' }];
}

/** Some problems of one document, and the code round them. */
export function fixExcerpts(
  document: vscode.TextDocument,
  problems: readonly vscode.Diagnostic[],
): Excerpt[] {
  const first = Math.min(...problems.map(({ range }) => range.start.line));
  const last = Math.max(...problems.map(({ range }) => range.end.line));
  return [
    ...problemExcerpts(problems.map((problem) => [document.uri, problem])),
    {
      path: realPathOf(document.uri.fsPath),
      ...linesOf(document, first - LINES_AROUND, last + LINES_AROUND),
    },
  ];
}
