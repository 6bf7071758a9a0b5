import * as vscode from 'vscode';
import type { Environment } from '../runtime/protocol/editor.ts';

/** Settings of a run, each with the variable that it stands for. */
const RUN_VARIABLES = {
  'run.maxUsd': 'PLNT_RUN_MAX_USD',
  'run.maxConcurrency': 'PLNT_MAX_CONCURRENCY',
  'run.inventRoles': 'PLNT_PARENT_DYNAMIC_ROLES',
  'agent.maxSteps': 'PLNT_AGENT_MAX_STEPS',
  'agent.tokens': 'PLNT_AGENT_TOKENS',
  'agent.wallSeconds': 'PLNT_AGENT_WALL_SECONDS',
  'workspace.include': 'PLNT_WORKSPACE_INCLUDE',
  'workspace.maxMb': 'PLNT_WORKSPACE_MAX_MB',
  readOnly: 'PLNT_READ_ONLY',
};

type Value = string | number | boolean | string[] | null;

/** What the user set, spelled as a variable's value. A workspace's settings are never read here. */
export function userSetting(name: string): string | undefined {
  const value = vscode.workspace.getConfiguration('plnt').inspect<Value>(name)?.globalValue;
  if (typeof value === 'boolean') return value ? '1' : '0';
  return String(value ?? '').trim() || undefined;
}

/** Only what is set, so that a variable in the environment holds until a setting replaces it. */
export function variablesOf(table: Record<string, string>): Environment {
  return Object.fromEntries(
    Object.entries(table)
      .map(([name, variable]) => [variable, userSetting(name)] as const)
      .filter(([, value]) => value !== undefined),
  );
}

export function runSettings(): Environment {
  // The one say that a workspace has: it may take the right to write away, but not give it back.
  const readOnly = vscode.workspace.getConfiguration('plnt').get('readOnly') === true;
  const proxy = vscode.workspace.getConfiguration('http').inspect<string>('proxy')?.globalValue;
  return {
    ...variablesOf(RUN_VARIABLES),
    ...(readOnly && { PLNT_READ_ONLY: '1' }),
    ...(proxy && { HTTPS_PROXY: proxy, HTTP_PROXY: proxy }),
  };
}
