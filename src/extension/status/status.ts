import * as vscode from 'vscode';
import type { Parts } from '../parts.ts';

export function createStatus(_parts: Parts): vscode.Disposable {
  return vscode.Disposable.from();
}
