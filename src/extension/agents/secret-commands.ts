import * as vscode from 'vscode';
import { secretsOf } from '../../runtime/protocol/agents-view.ts';
import { SECRET_NAME, SECRET_NAME_RULE } from '../../runtime/protocol/names.ts';
import { confirm } from '../notices.ts';
import { type AgentParts, asText, choose } from './asking.ts';

async function askName({ overview }: AgentParts): Promise<string | undefined> {
  const known = secretsOf(await overview.load()).map(({ name, stored, users }) => ({
    label: name,
    description: stored ? 'stored' : 'missing',
    detail: users.length ? asText(`For ${users.join(', ')}`) : undefined,
  }));
  const other = { label: '$(add) Another secret…', alwaysShow: true };
  const picked = known.length
    ? await vscode.window.showQuickPick([...known, other], { placeHolder: 'Set a secret' })
    : other;
  if (picked !== other) return picked?.label;
  return vscode.window.showInputBox({
    prompt: "The secret's name",
    placeHolder: 'GITHUB_TOKEN',
    ignoreFocusOut: true,
    validateInput: (name) => (SECRET_NAME.test(name) ? null : `Please ${SECRET_NAME_RULE}.`),
  });
}

export async function setSecret(parts: AgentParts, given?: string): Promise<void> {
  const name = typeof given === 'string' ? given : await askName(parts);
  if (!name) return;
  const value = await vscode.window.showInputBox({
    title: name,
    prompt: 'Its value. Only the agents and MCP servers that name it get it.',
    password: true,
    ignoreFocusOut: true,
    validateInput: (text) => (text.trim() ? null : 'Type or paste the value.'),
  });
  if (value) await parts.call('set_secret', { name, value: value.trim() });
}

export async function deleteSecret({ call, overview }: AgentParts, name?: string): Promise<void> {
  const stored = secretsOf(await overview.load()).filter((secret) => secret.stored);
  const secret = await choose(stored, name, 'Delete a secret', 'No secret is stored.');
  if (!secret) return;
  const loss = secret.users.length
    ? `It is used by ${secret.users.join(', ')}.`
    : 'Its value cannot be brought back.';
  if (await confirm(`Delete ${secret.name}?`, loss, 'Delete'))
    await call('delete_secret', { name: secret.name });
}
