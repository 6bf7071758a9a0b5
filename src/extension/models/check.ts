import * as vscode from 'vscode';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { withProgress } from '../progress.ts';
import type { Runtime } from '../runtime.ts';
import { namingSettings } from '../settings.ts';
import { type Connection, endpointVariables, noModel } from './connection.ts';

/** Stores an Anthropic key, once the server has taken it. */
export async function connectKey({ call }: Runtime, connection: Connection, typed: string): Promise<void> {
  const key = typed.trim();
  if (!key) throw new PlntError('invalid', 'The key is empty.', 'Paste an Anthropic API key.');
  const endpoint = connection.anthropic();
  const { checks } = await call('model_health', { quick: true, settings: endpointVariables(endpoint, key) });
  // A key that works is kept even if the default model is not on offer to it.
  const failed = checks.find(({ name, ok }) => !ok && ['reachable', 'key'].includes(name));
  if (failed) {
    const hint = failed.name === 'key' ? 'Paste the whole key, or make a new one.' : failed.hint;
    throw new PlntError('invalid', failed.detail, hint && namingSettings(hint));
  }
  await connection.save(endpoint, key);
}

export async function checkModel({ call }: Runtime, connection: Connection): Promise<void> {
  if (!(await connection.modelName())) throw noModel();
  const health = await withProgress('Checking the model…', (signal) => call('model_health', {}, { signal }));
  if (!health) return;
  const detail = health.checks
    .map(
      ({ name, ok, detail, hint }) =>
        `${ok ? '✓' : '✗'} ${name}: ${detail}${!ok && hint ? `\nFix: ${hint}` : ''}`,
    )
    .join('\n\n');
  const subject = `${health.model} (${health.provider})`;
  const options = { modal: true, detail: namingSettings(detail) };
  if (health.ok) await vscode.window.showInformationMessage(`${subject} is ready.`, options);
  else if (await vscode.window.showWarningMessage(`${subject} is not ready.`, options, 'Select Model')) {
    await vscode.commands.executeCommand('plnt.selectModel');
  }
}
