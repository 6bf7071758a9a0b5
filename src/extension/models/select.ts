import * as vscode from 'vscode';
import { explain } from '../../runtime/protocol/errors.ts';
import { formatTokens } from '../../runtime/protocol/format.ts';
import type { OfferedModel } from '../../runtime/protocol/models.ts';
import { notify } from '../notices.ts';
import { withProgress } from '../progress.ts';
import type { Runtime } from '../runtime.ts';
import { namingSettings, userSetting } from '../settings.ts';
import {
  type Connection,
  type Endpoint,
  endpointOf,
  endpointVariables,
  needsKey,
  type Slot,
} from './connection.ts';

interface Provider extends vscode.QuickPickItem {
  provider: string;
  /** The address to suggest, where the user must give one. */
  address?: string;
}

const PROVIDERS: Provider[] = [
  { provider: 'anthropic', label: 'Anthropic', description: 'Claude, with an API key' },
  { provider: 'openai', label: 'OpenAI', description: 'With an API key' },
  {
    provider: 'openai',
    label: 'OpenAI-compatible server',
    description: 'llama.cpp, vLLM, LM Studio, OpenRouter',
    address: 'http://localhost:8080/v1',
  },
  { provider: 'ollama', label: 'Ollama', description: 'Local models', address: 'http://localhost:11434' },
  {
    provider: 'vscode',
    label: 'VS Code language models',
    description: 'Such as GitHub Copilot; needs no key',
  },
];

const SLOTS: { slot: Slot; label: string; detail: string }[] = [
  { slot: 'agents', label: 'Agents', detail: 'Reads, edits and runs your code' },
  { slot: 'parent', label: 'Parent', detail: 'Plans each request and merges the answers' },
  { slot: 'deep', label: 'Deep work', detail: 'For agents that ask for the strongest model' },
];

type Item<T> = vscode.QuickPickItem & { value?: T };

const heading = (label: string): vscode.QuickPickItem => ({
  label,
  kind: vscode.QuickPickItemKind.Separator,
});

async function pick<T>(title: string, items: Item<T>[]): Promise<T | undefined> {
  return (await vscode.window.showQuickPick(items, { title, ignoreFocusOut: true, matchOnDescription: true }))
    ?.value;
}

async function input(options: vscode.InputBoxOptions): Promise<string | undefined> {
  return (await vscode.window.showInputBox({ ...options, ignoreFocusOut: true }))?.trim();
}

async function askEndpoint(choice: Provider, connection: Connection): Promise<Endpoint | undefined> {
  const { provider, label, address } = choice;
  if (provider === 'anthropic') return connection.anthropic();
  if (!address) return endpointOf(provider);
  const current = connection.endpoint();
  const url = await input({
    title: `${label}: address`,
    prompt: 'Your code will be sent to this address.',
    value: (current?.provider === provider && current.url) || address,
    validateInput: (text) =>
      /^https?:\/\//i.test(text.trim()) && URL.canParse(text)
        ? undefined
        : `Give an address such as ${address}.`,
  });
  return url === undefined ? undefined : endpointOf(provider, url);
}

async function askKey(label: string, endpoint: Endpoint, known?: string): Promise<string | undefined> {
  const optional = !!known || !needsKey(endpoint);
  const key = await input({
    title: `${label}: API key`,
    prompt: `Kept in VS Code's secret storage, and sent only to ${endpoint.url || label}.`,
    placeHolder: known
      ? 'Leave empty to keep the current key'
      : optional
        ? 'Leave empty if it needs none'
        : '',
    password: true,
    validateInput: (text) => (optional || text.trim() ? undefined : 'Paste the key.'),
  });
  return key === '' ? (known ?? '') : key;
}

/** An empty name stands for the default. */
async function askModel(
  title: string,
  models: OfferedModel[],
  first: Item<string>[],
  current?: string,
): Promise<string | undefined> {
  const offered = models.map(({ id, name, context_tokens }) => ({
    value: id,
    label: name,
    description: [
      id !== name && id,
      context_tokens && `${formatTokens(context_tokens)} tokens`,
      id === current && 'in use',
    ]
      .filter(Boolean)
      .join(' · '),
  }));
  const other = { label: '$(edit) Another model…', value: null, alwaysShow: true };
  const model = await pick<string | null>(title, [...first, ...offered, other]);
  return model === null ? (await input({ title, prompt: "The model's id." })) || undefined : model;
}

function confirm(message: string): void {
  notify('info', message, { 'Check Model': () => vscode.commands.executeCommand('plnt.checkModel') });
}

export async function selectModel(runtime: Runtime, connection: Connection): Promise<void> {
  const { call } = runtime;

  /** Undefined if the user gives up. */
  async function list(endpoint: Endpoint, key: string | undefined): Promise<OfferedModel[] | undefined> {
    const settings = endpointVariables(endpoint, key);
    try {
      return (
        await withProgress('Listing models…', (signal) => call('list_models', { settings }, { signal }))
      )?.models;
    } catch (error) {
      const [again, anyway] = ['Try Again', 'Type a Model Id'];
      const options = { modal: true, detail: namingSettings(explain(error)) };
      const choice = await vscode.window.showErrorMessage(
        'The models could not be listed.',
        options,
        again,
        anyway,
      );
      if (choice === again) await selectModel(runtime, connection);
      return choice === anyway ? [] : undefined;
    }
  }

  async function connect(choice: Provider): Promise<void> {
    const endpoint = await askEndpoint(choice, connection);
    if (!endpoint) return;
    const takesKey = endpoint.provider === 'anthropic' || endpoint.provider === 'openai';
    const known = await connection.keyFor(endpoint);
    const typed = takesKey ? await askKey(choice.label, endpoint, known) : (known ?? '');
    if (typed === undefined) return;
    const key = typed || undefined;
    const models = await list(endpoint, key);
    const model = models && (await askModel(`${choice.label}: model`, models, []));
    if (!model) return;
    await connection.save(endpoint, key, model);
    confirm(`plnt now uses ${model}.`);
  }

  async function fill(endpoint: Endpoint, slot: Slot, label: string): Promise<void> {
    const models = await list(endpoint, await connection.keyFor(endpoint));
    const first = slot === 'agents' ? [] : [{ label: 'Default', value: '' }];
    const current = userSetting(`model.${slot}`);
    const model = models && (await askModel(`Model for: ${label}`, models, first, current));
    if (model === undefined) return;
    await connection.saveSlot(slot, model || undefined);
    confirm(`${label}: plnt now uses ${model || 'the default model'}.`);
  }

  const current = (await connection.modelName()) ? connection.endpoint() : undefined;
  const slots = current
    ? SLOTS.map(({ slot, label, detail }) => ({
        label,
        detail,
        description: userSetting(`model.${slot}`) ?? 'default',
        value: () => fill(current, slot, label),
      }))
    : [];
  const step = await pick<() => Promise<void>>('Select model', [
    ...(current ? [heading(current.url || current.provider), ...slots] : []),
    heading('connect'),
    ...PROVIDERS.map((choice) => ({ ...choice, value: () => connect(choice) })),
  ]);
  await step?.();
}
