import * as vscode from 'vscode';
import type { Parts } from '../parts.ts';

export function createAgents(_parts: Parts): vscode.Disposable {
  return vscode.Disposable.from();
}
