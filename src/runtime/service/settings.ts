import path from 'node:path';
import type { Environment } from '../protocol/editor.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Budget } from '../protocol/events.ts';

export interface Settings {
  /** Everything as it was given, for the model's variables and for commands. */
  env: Environment;
  bundlePath: string[];
  concurrency: number;
  /** Undefined leaves it to the host. */
  dynamicRoles: boolean | undefined;
  readOnly: boolean;
  roleBudget: Budget;
  runMaxUsd: number;
  workspaceMaxMb: number;
  workspaceInclude: string[];
  ripgrep: string | undefined;
  /** Undefined leaves it to the host. */
  workspaceGit: boolean | undefined;
  allowPrivateAddresses: boolean;
  /** Runs at once in one process. */
  maxRuns: { tenant: number; all: number };
  trustProxy: boolean;
}

const FLAGS = new Map([
  ...['1', 'true', 'yes', 'on'].map((word) => [word, true] as const),
  ...['0', 'false', 'no', 'off'].map((word) => [word, false] as const),
]);

function badValue(env: Environment, name: string, wanted: string): PlntError {
  return new PlntError('invalid', `${name} is "${env[name]}".`, `Set it to ${wanted}, or unset it.`);
}

export function flagOf(env: Environment, name: string): boolean | undefined {
  const text = env[name]?.trim().toLowerCase();
  if (text && !FLAGS.has(text)) throw badValue(env, name, '1 or 0');
  return FLAGS.get(text ?? '');
}

/** Reads the `PLNT_*` variables. An empty one counts as unset, and a bad one is an error that names it. */
export function parseSettings(env: Environment): Settings {
  const textOf = (name: string): string | undefined => env[name]?.trim() || undefined;
  const flag = (name: string): boolean | undefined => flagOf(env, name);

  function amount(name: string, fallback: number, kind: 'whole number' | 'number' = 'whole number'): number {
    const value = Number(textOf(name) ?? fallback);
    if (value > 0 && (kind === 'number' ? Number.isFinite(value) : Number.isSafeInteger(value))) return value;
    throw badValue(env, name, `a ${kind} above 0`);
  }

  const list = (name: string, separator: string): string[] =>
    (textOf(name) ?? '')
      .split(separator)
      .map((item) => item.trim())
      .filter(Boolean);

  // Approvals read these when they need them.
  for (const name of Object.keys(env)) if (name.startsWith('PLNT_ALLOW_')) flag(name);

  return {
    env,
    bundlePath: list('PLNT_BUNDLE_PATH', path.delimiter),
    concurrency: amount('PLNT_MAX_CONCURRENCY', 3),
    dynamicRoles: flag('PLNT_PARENT_DYNAMIC_ROLES'),
    readOnly: flag('PLNT_READ_ONLY') ?? false,
    roleBudget: {
      max_steps: amount('PLNT_AGENT_MAX_STEPS', 40),
      tokens: amount('PLNT_AGENT_TOKENS', 300_000),
      wall_seconds: amount('PLNT_AGENT_WALL_SECONDS', 900, 'number'),
    },
    runMaxUsd: amount('PLNT_RUN_MAX_USD', 5, 'number'),
    workspaceMaxMb: amount('PLNT_WORKSPACE_MAX_MB', 4096, 'number'),
    workspaceInclude: list('PLNT_WORKSPACE_INCLUDE', ','),
    ripgrep: textOf('PLNT_RIPGREP'),
    workspaceGit: flag('PLNT_WORKSPACE_GIT'),
    allowPrivateAddresses: flag('PLNT_ALLOW_PRIVATE_ADDRESSES') ?? false,
    maxRuns: { tenant: amount('PLNT_MAX_TENANT_RUNS', 20), all: amount('PLNT_MAX_RUNS', 256) },
    trustProxy: flag('PLNT_TRUST_PROXY') ?? false,
  };
}

/**
 * Lays the editor's settings over the process's environment. If the editor names a provider, the model is the
 * editor's alone, so that a key from one source never goes to an address from the other.
 */
export function withEditorSettings(env: Environment, editor: Environment): Environment {
  const ofModel = /^(PLNT_(PLANNER_|DEEP_)?MODEL|ANTHROPIC_)/;
  const inherited = Object.entries(env).filter(
    ([name]) => !(editor.PLNT_MODEL_PROVIDER && ofModel.test(name)),
  );
  return Object.fromEntries([
    ...inherited,
    ...Object.entries(editor).filter(([, value]) => value !== undefined),
  ]);
}
