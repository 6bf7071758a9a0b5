import path from 'node:path';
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
  python: 'PLNT_PYTHON',
  bundlePath: 'PLNT_BUNDLE_PATH',
};

/** Settings that describe the models of one provider at one address. */
export const MODEL_VARIABLES = {
  'model.agents': 'PLNT_MODEL',
  'model.parent': 'PLNT_PLANNER_MODEL',
  'model.deep': 'PLNT_DEEP_MODEL',
  'model.api': 'PLNT_MODEL_API',
  'model.contextTokens': 'PLNT_MODEL_NUM_CTX',
  'model.outputTokens': 'PLNT_MODEL_MAX_TOKENS',
  'model.inputPrice': 'PLNT_MODEL_COST_IN_PER_M',
  'model.outputPrice': 'PLNT_MODEL_COST_OUT_PER_M',
  'model.idleSeconds': 'PLNT_MODEL_IDLE_SECONDS',
};

type Value = string | number | boolean | string[] | null;

/** Every message reads some twenty settings, and the editor copies several layers for each. */
const known = new Map<string, Value | undefined>();

/** Listeners are called in order, so this must come before any other that reads a setting. */
export const watchSettings = (): vscode.Disposable =>
  vscode.workspace.onDidChangeConfiguration(() => known.clear());

/** What the user set, spelled as a variable's value. A workspace's settings are never read here. */
export function userSetting(name: string): string | undefined {
  if (!known.has(name))
    known.set(name, vscode.workspace.getConfiguration('plnt').inspect<Value>(name)?.globalValue);
  const value = known.get(name);
  if (typeof value === 'boolean') return value ? '1' : '0';
  if (name === 'bundlePath' && Array.isArray(value)) return value.join(path.delimiter) || undefined;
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

/** The runtime's messages name variables, and in the editor people change settings. */
export function namingSettings(message: string): string {
  const table = Object.entries({ ...RUN_VARIABLES, ...MODEL_VARIABLES, 'model.url': 'PLNT_MODEL_URL' });
  const names = new Map(table.map(([name, variable]) => [variable, `plnt.${name}`]));
  return message.replace(/\bPLNT_\w+/g, (variable) => names.get(variable) ?? variable);
}

export const approvesPlans = (): boolean => userSetting('run.approvePlan') === '1';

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
