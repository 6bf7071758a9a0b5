import type { Agent, AgentScope } from '../agent/run-agent.ts';
import { PlntError } from '../protocol/errors.ts';
import type { AgentSpec, Budget } from '../protocol/events.ts';
import type { PlannedAgent } from '../protocol/plan.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import type { Redact } from '../tools/redact.ts';
import { type Skill, SKILL_TOOL, skillTool } from '../tools/skill.ts';
import type { Tool } from '../tools/tool.ts';
import { renderPrompt } from './bundle.ts';
import type { Install } from './installs.ts';
import { instructionsFor, rolePrompt } from './instructions.ts';
import { completeConfig, responseValidator } from './schemas.ts';
import { skillsOf } from './skills.ts';

const SLOTS = { small: 'parent', auto: 'agent', deep: 'deep' } as const;

/** An install's own tools and those of its MCP servers. */
export interface Extras {
  tools: Tool[];
  /** What the agent must be told about them. */
  notes: string[];
}

const NO_EXTRAS: Extras = { tools: [], notes: [] };

/** What a run equips its agents from. */
export interface Supplies {
  models: Record<(typeof SLOTS)[keyof typeof SLOTS], Agent['model']>;
  /** Absent when the session has no workspace. */
  builtinTools?: (names: readonly string[], agent: string) => Tool[];
  /** What an install needs and cannot have here, such as a secret. It starts nothing. */
  unmetNeed: (install: Install) => PlntError | undefined;
  /** Resolves once an install may start, which for a project's own takes approval. */
  admit: (install: Install, scope: AgentScope) => Promise<void>;
  /** The user's and the project's. */
  skills: () => Promise<Skill[]>;
  extrasOf: (install: Install, agent: string, scope: AgentScope) => Promise<Extras>;
  /** Hides the secrets that any bundle's tools have been given in this run. */
  redact: Redact;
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
export function obstacleTo(install: Install, supplies: Supplies): PlntError | undefined {
  const { meta, runtime } = install.bundle.manifest;
  const need = supplies.unmetNeed(install);
  if (need) return need;
  if (!supplies.builtinTools && runtime.tools.some((tool) => BUILTIN_TOOLS.includes(tool))) {
    return new PlntError(
      'conflict',
      `${meta.name} works on files, and no folder is open.`,
      'Open a folder first.',
    );
  }
  const required = runtime.require_tool;
  if (required && BUILTIN_TOOLS.includes(required) && !toolsFor([required], meta.name, supplies).length) {
    const hint = 'Turn read-only mode off (PLNT_READ_ONLY), or use another agent.';
    return new PlntError(
      'conflict',
      `${meta.name} must use ${required}, which read-only mode removes.`,
      hint,
    );
  }
  return undefined;
}

/** The built-in tools among `names`. */
function toolsFor(names: readonly string[], agent: string, supplies: Supplies): Tool[] {
  const tools = supplies.builtinTools?.([...new Set(names)], agent) ?? [];
  return supplies.readOnly ? tools.filter((tool) => tool.read_only) : tools;
}

/** An install's tools as the parent is told of them. It starts nothing, so a server stands for its tools. */
export function toolNamesOf({ bundle, servers }: Install, supplies: Supplies): string[] {
  const { meta, runtime, mcp } = bundle.manifest;
  return [
    ...toolsFor(runtime.tools, meta.name, supplies).map((tool) => tool.name),
    ...bundle.ownTools,
    ...[...new Set([...mcp.servers, ...servers])].map((name) => `MCP server ${name}`),
  ];
}

/** A bundle's own skills, and for an agent that reads files or asks for them, the user's and the project's. */
async function skillToolsFor(install: Install | null, supplies: Supplies): Promise<Tool[]> {
  const names = install?.bundle.manifest.runtime.tools ?? BUILTIN_TOOLS;
  const own = install ? await skillsOf(install.bundle) : [];
  const shared = names.includes('read_file') || names.includes(SKILL_TOOL) ? await supplies.skills() : [];
  const skills = [...own, ...shared.filter(({ name }) => !own.some((skill) => skill.name === name))];
  return skills.length ? [skillTool(skills)] : [];
}

/** A secret that one tool has written to a file must not come back through another, to any agent. */
function redacting(tool: Tool, redact: Redact): Tool {
  return {
    ...tool,
    async run(args, context) {
      const result = await tool.run(args, { ...context, onOutput: (text) => context.onOutput(redact(text)) });
      return { ...result, output: redact(result.output) };
    },
  };
}

/** Asks for what needs approval, and starts what the install's tools need. */
async function ready(
  given: Install,
  id: string,
  supplies: Supplies,
  scope: AgentScope,
): Promise<[Install, Extras]> {
  const obstacle = obstacleTo(given, supplies);
  if (obstacle) throw obstacle;
  await supplies.admit(given, scope);
  const { bundle, project, servers } = given;
  const install =
    project && bundle.configSchema ? { ...given, config: await completeConfig(bundle, {}) } : given;
  const hasExtras = [bundle.ownTools, bundle.manifest.mcp.servers, servers].some(({ length }) => length);
  return [install, hasExtras ? await supplies.extrasOf(install, id, scope) : NO_EXTRAS];
}

/** `scope` is the agent's own, for whatever must be asked or reported before it starts. */
export async function equip(assignment: Assignment, supplies: Supplies, scope: AgentScope): Promise<Agent> {
  const { planned, parent_id, task, resume } = assignment;
  const { id, role, bundle, intent, depends_on } = planned;
  const [install, extras] = assignment.install
    ? await ready(assignment.install, id, supplies, scope)
    : [null, NO_EXTRAS];
  const manifest = install?.bundle.manifest;
  const builtin = toolsFor(manifest?.runtime.tools ?? BUILTIN_TOOLS, id, supplies);
  const tools = [
    ...builtin.map((tool) => redacting(tool, supplies.redact)),
    ...(await skillToolsFor(install, supplies)),
    ...extras.tools,
  ];
  const read_only = supplies.readOnly || tools.every((tool) => tool.read_only);
  const reach =
    builtin.every((tool) => tool.read_only) && (supplies.readOnly || !install?.bundle.ownTools.length)
      ? 'read'
      : 'write';
  const system = instructionsFor(install ? renderPrompt(install.bundle, install.config) : rolePrompt(role), {
    id,
    workspace: builtin.length ? reach : extras.tools.length ? 'tools' : 'none',
    responseSchema: manifest?.response_schema,
    notes: extras.notes,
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
