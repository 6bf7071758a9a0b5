import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { choose } from './asking.ts';

/** Opens a file, or one that the user picks in a folder. Lines count from 1. */
export async function openPath(given: string, line?: number): Promise<void> {
  // A file that is missing is mended beside those that are there.
  const found = [given, path.dirname(given)].find((name) => fs.existsSync(name));
  if (!found) throw new PlntError('not_found', `${given} does not exist.`);
  const file = fs.statSync(found).isDirectory() ? await pickFileIn(found) : found;
  if (!file) return;
  const selection = line === undefined ? undefined : new vscode.Range(line - 1, 0, line - 1, 0);
  await vscode.commands.executeCommand('vscode.open', vscode.Uri.file(file), { selection, preview: false });
}

async function pickFileIn(dir: string): Promise<string | undefined> {
  const files = await vscode.workspace.findFiles(
    new vscode.RelativePattern(vscode.Uri.file(dir), '**'),
    '**/{node_modules,__pycache__,.*}/**',
    500,
  );
  const names = files.map(({ fsPath }) => path.relative(dir, fsPath)).sort();
  const picked = await choose(
    names.map((name) => ({ name })),
    undefined,
    `Open a file of ${path.basename(dir)}`,
    `${dir} has no files.`,
  );
  return picked && path.join(dir, picked.name);
}
