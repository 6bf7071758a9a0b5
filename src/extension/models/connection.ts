import * as vscode from 'vscode';
import type { Environment } from '../../runtime/protocol/editor.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { modelVariables } from '../../runtime/protocol/model-variables.ts';
import { MODEL_VARIABLES, userSetting, variablesOf } from '../settings.ts';

/** Where code and a key are sent. An empty `url` is the provider's own address. */
export interface Endpoint {
  provider: string;
  url: string;
}

export type Slot = 'agents' | 'parent' | 'deep';

/** The model that the user chose: in their settings, or failing that in the environment. */
export interface Connection extends vscode.Disposable {
  endpoint: () => Endpoint | undefined;
  /** Where the first-run screen's key goes. */
  anthropic: () => Endpoint;
  /** Only ever a key that was given for this very provider and address. */
  keyFor: (endpoint: Endpoint) => Promise<string | undefined>;
  /** Null while nothing could answer. */
  modelName: () => Promise<string | null>;
  variables: () => Promise<Environment>;
  /** When the endpoint changes the other model settings are emptied, since they describe the old one. */
  save: (endpoint: Endpoint, key: string | undefined, model?: string) => Promise<void>;
  saveSlot: (slot: Slot, model: string | undefined) => Promise<void>;
  /** False if no key was stored for the current endpoint. */
  forgetKey: () => Promise<boolean>;
  onDidChange: vscode.Event<void>;
}

export function noModel(): PlntError {
  return new PlntError('unavailable', 'No model is connected.', 'Run "plnt: select model" to connect one.');
}

export function endpointOf(provider: string, url = ''): Endpoint {
  return { provider, url: url.trim().replace(/\/+$/, '') };
}

export function needsKey({ provider, url }: Endpoint): boolean {
  return provider === 'anthropic' || (provider === 'openai' && !url);
}

export function endpointVariables({ provider, url }: Endpoint, key: string | undefined): Environment {
  return { PLNT_MODEL_PROVIDER: provider, PLNT_MODEL_URL: url || undefined, PLNT_MODEL_API_KEY: key };
}

/** Which model is the default is the runtime's to know, and it may not be running. */
const defaultName = ({ provider }: Endpoint): string =>
  provider === 'anthropic' ? 'Claude' : 'Default model';
const secretName = ({ provider, url }: Endpoint): string => `key ${provider} ${url}`;
const same = (a: Endpoint | undefined, b: Endpoint): boolean => !!a && secretName(a) === secretName(b);

function fromSettings(): Endpoint | undefined {
  const provider = userSetting('model.provider');
  return provider ? endpointOf(provider, userSetting('model.url')) : undefined;
}

function fromEnvironment(variables: Environment): (Endpoint & { key?: string }) | undefined {
  const source = modelVariables(variables);
  if (!source) return undefined;
  const { provider, url, key } = source;
  return { ...endpointOf(provider, variables[url]), key: variables[key]?.trim() || undefined };
}

async function write(values: Record<string, string | undefined>): Promise<void> {
  for (const [name, value] of Object.entries(values)) {
    if (userSetting(name) === value) continue;
    await vscode.workspace.getConfiguration('plnt').update(name, value, vscode.ConfigurationTarget.Global);
  }
}

export function createConnection(secrets: vscode.SecretStorage, environment: Environment): Connection {
  const changed = new vscode.EventEmitter<void>();
  const inherited = fromEnvironment(environment);
  /** Reading a secret is a round trip to the window, which a run should not wait for. */
  const stored = new Map<string, string | undefined>();
  /** Settings are written one by one, and a run must not see a new provider with the old address. */
  let saving: Promise<unknown> = Promise.resolve();

  const endpoint = (): Endpoint | undefined => fromSettings() ?? inherited;

  async function keyFor(target: Endpoint): Promise<string | undefined> {
    const name = secretName(target);
    if (!stored.has(name)) stored.set(name, await secrets.get(name));
    return stored.get(name) ?? (same(inherited, target) ? inherited?.key : undefined);
  }

  async function variables(): Promise<Environment> {
    await saving;
    const chosen = fromSettings();
    return {
      ...variablesOf(MODEL_VARIABLES),
      ...(chosen && endpointVariables(chosen, await keyFor(chosen))),
    };
  }

  async function modelName(): Promise<string | null> {
    await saving;
    const chosen = fromSettings();
    const model = userSetting('model.agents');
    if (!chosen) return inherited ? (model ?? environment.PLNT_MODEL ?? defaultName(inherited)) : null;
    return needsKey(chosen) && !(await keyFor(chosen)) ? null : (model ?? defaultName(chosen));
  }

  async function save(target: Endpoint, key: string | undefined, model?: string): Promise<void> {
    const stale = same(endpoint(), target) ? [] : Object.keys(MODEL_VARIABLES);
    const settings = {
      ...Object.fromEntries(stale.map((name) => [name, undefined])),
      ...(model && { 'model.agents': model }),
      'model.url': target.url || undefined,
      'model.provider': target.provider,
    };
    if (key && key !== (await keyFor(target))) await secrets.store(secretName(target), key);
    const writing = write(settings);
    saving = writing.catch(() => {});
    stored.clear();
    await writing;
    changed.fire();
  }

  async function forgetKey(): Promise<boolean> {
    const target = endpoint();
    if (!target || !(await secrets.get(secretName(target)))) return false;
    await secrets.delete(secretName(target));
    stored.clear();
    return true;
  }

  const listeners = vscode.Disposable.from(
    secrets.onDidChange(() => {
      stored.clear();
      changed.fire();
    }),
    vscode.workspace.onDidChangeConfiguration(
      (event) => event.affectsConfiguration('plnt.model') && changed.fire(),
    ),
  );
  return {
    endpoint,
    anthropic: () => {
      const current = endpoint();
      return current?.provider === 'anthropic'
        ? current
        : endpointOf('anthropic', environment.ANTHROPIC_BASE_URL);
    },
    keyFor,
    modelName,
    variables,
    save,
    saveSlot: (slot, model) => write({ [`model.${slot}`]: model }),
    forgetKey,
    onDidChange: changed.event,
    dispose: () => void listeners.dispose(),
  };
}
