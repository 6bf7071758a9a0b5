import type { Agent, AgentScope } from '../agent/run-agent.ts';
import { PlntError } from '../protocol/errors.ts';
import type { AgentSpec, Budget } from '../protocol/events.ts';
import type { PlannedAgent } from '../protocol/plan.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import type { Tool } from '../tools/tool.ts';
import { renderPrompt } from './bundle.ts';
import type { Install } from './installs.ts';
import { instructionsFor, rolePrompt } from './instructions.ts';
import { responseValidator } from './schemas.ts';

const SLOTS = { small: 'parent', auto: 'agent', deep: 'deep' } as const;

/** What a run equips its agents from. */
export interface Supplies {
  models: Record<(typeof SLOTS)[keyof typeof SLOTS], Agent['model']>;
  /** Absent when the session has no workspace. */
  builtinTools?: (names: readonly string[], agent: string) => Tool[];
  hasSecret: (name: string) => boolean;
  readOnly: boolean;
  roleBudget: Budget;
}

export interface Assignment extends Pick<Agent, 'task' | 'resume'> {
  planned: PlannedAgent;
  /** Null for an invented role. */
  install: Install | null;
  parent_id: string | null;
}

/** Why an install cannot run with these supplies, if it cannot. */
export function obstacleTo({ bundle }: Install, supplies: Supplies): PlntError | undefined {
  const { meta, runtime, secrets } = bundle.manifest;
  const missing = secrets.required.filter((name) => !supplies.hasSecret(name));
  if (missing.length) {
    const hint = `Give it with --secret ${missing[0]}=VALUE.`;
    return new PlntError('conflict', `${meta.name} needs the secret ${missing.join(' and ')}.`, hint);
  }
  if (runtime.tools.length && !supplies.builtinTools) {
    return new PlntError(
      'conflict',
      `${meta.name} works on files, and no folder is open.`,
      'Open a folder first.',
    );
  }
  const required = runtime.require_tool;
  if (required && !toolsFor([required], meta.name, supplies).length) {
    const hint = 'Turn read-only mode off (PLNT_READ_ONLY), or use another agent.';
    return new PlntError(
      'conflict',
      `${meta.name} must use ${required}, which read-only mode removes.`,
      hint,
    );
  }
  return undefined;
}

export function toolsFor(names: readonly string[], agent: string, supplies: Supplies): Tool[] {
  const tools = supplies.builtinTools?.([...new Set(names)], agent) ?? [];
  return supplies.readOnly ? tools.filter((tool) => tool.read_only) : tools;
}

/** `scope` is the agent's own, for whatever must be asked or reported before it starts. */
export async function equip(assignment: Assignment, supplies: Supplies, _scope: AgentScope): Promise<Agent> {
  const { planned, install, parent_id, task, resume } = assignment;
  const obstacle = install && obstacleTo(install, supplies);
  if (obstacle) throw obstacle;
  const { id, role, bundle, intent, depends_on } = planned;
  const manifest = install?.bundle.manifest;
  const tools = toolsFor(manifest?.runtime.tools ?? BUILTIN_TOOLS, id, supplies);
  const read_only = tools.every((tool) => tool.read_only);
  const system = instructionsFor(install ? renderPrompt(install.bundle, install.config) : rolePrompt(role), {
    id,
    workspace: !tools.length ? 'none' : read_only ? 'read' : 'write',
    responseSchema: manifest?.response_schema,
  });
  const model = supplies.models[SLOTS[manifest?.runtime.model_hint ?? 'auto']];
  const spec: AgentSpec = {
    agent_id: id,
    parent_id,
    role,
    bundle,
    version: manifest?.meta.version ?? null,
    intent,
    depends_on,
    tools: tools.map((tool) => tool.name),
    require_tool: manifest?.runtime.require_tool ?? null,
    model: model.name,
    budget: manifest ? { max_steps: manifest.runtime.max_steps, ...manifest.budget } : supplies.roleBudget,
    config: install?.config ?? {},
    read_only,
    prompt: `${system}\n\n${task}`,
  };
  const checkOutput = install ? await responseValidator(install.bundle) : undefined;
  return { spec, model, tools, system, task, resume, checkOutput };
}
