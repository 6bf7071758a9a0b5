import { parseJsonReply } from '../agent/messages.ts';
import type { JsonSchema } from '../models/model.ts';
import { describeIssues } from '../protocol/errors.ts';
import { layersOf } from '../protocol/layers.ts';
import { DecisionKind, MAX_AGENTS, PARENT_ID, Plan, type PlannedAgent } from '../protocol/plan.ts';

const ID = /^[a-z0-9][\w-]{0,39}$/i;
const RESERVED = [PARENT_ID, 'user'];

/** What a plan may use. */
export interface Choices {
  bundles: readonly string[];
  dynamicRoles: boolean;
}

const TEXT = { type: 'string' };
const NONE = { type: 'null' };

function object(properties: JsonSchema): JsonSchema {
  return { type: 'object', properties, required: Object.keys(properties), additionalProperties: false };
}

// Fields are written in the order given. Choices come before free text, in which a small model talks itself astray.

function agentSchema({ bundles, dynamicRoles }: Choices, id: JsonSchema, depends_on: JsonSchema): JsonSchema {
  const installed = { ...TEXT, enum: bundles };
  const bundle = !bundles.length ? NONE : dynamicRoles ? { anyOf: [installed, NONE] } : installed;
  return object({ bundle, intent: TEXT, role: TEXT, id, depends_on });
}

/** The plan's shape in the part of JSON Schema that every server can enforce. `readPlan` checks the rest. */
export function planSchema(choices: Choices): JsonSchema {
  return object({
    kind: { ...TEXT, enum: DecisionKind.options },
    agents: { type: 'array', items: agentSchema(choices, TEXT, { type: 'array', items: TEXT }) },
    reply: { anyOf: [TEXT, NONE] },
    reason: TEXT,
  });
}

/**
 * `planSchema` without the faults that small models make most and cannot repair: agents beside a chat, too many
 * agents, files as dependencies, and a reason with no end.
 */
export function planGrammar(choices: Choices): JsonSchema {
  const id = { ...TEXT, pattern: '^[a-z][a-z0-9-]{0,39}$' };
  const reason = { ...TEXT, maxLength: 200 };
  const empty = { const: [] };
  const teams = Array.from({ length: MAX_AGENTS }, (_, others) => ({
    type: 'array',
    prefixItems: [{ $ref: '#/$defs/first' }, ...Array<JsonSchema>(others).fill({ $ref: '#/$defs/later' })],
  }));
  return {
    anyOf: [
      object({ kind: { const: 'agents' }, agents: { anyOf: teams }, reply: NONE, reason }),
      object({ kind: { enum: ['chat', 'clarify'] }, agents: empty, reply: TEXT, reason }),
    ],
    $defs: {
      first: agentSchema(choices, id, empty),
      later: agentSchema(choices, id, { type: 'array', items: id, maxItems: MAX_AGENTS - 1 }),
    },
  };
}

/** The plan in a model's reply, or everything that is wrong with it. */
export function readPlan(text: string, choices: Choices): Plan | string[] {
  let json: unknown;
  try {
    json = parseJsonReply(text);
  } catch {
    return ['The reply is not JSON.'];
  }
  const parsed = Plan.safeParse(json);
  if (!parsed.success) return [`${describeIssues(parsed.error.issues)}.`];
  const problems = problemsOf(parsed.data, choices);
  return problems.length ? problems : parsed.data;
}

function problemsOf({ kind, reply, ...plan }: Plan, choices: Choices): string[] {
  const agents = plan.agents ?? [];
  if (kind !== 'agents') {
    if (agents.length) return [`"kind" is "${kind}", yet agents are listed. To run them, make it "agents".`];
    return reply?.trim() ? [] : [`"kind" is "${kind}", yet "reply" is empty.`];
  }
  if (!agents.length) return ['"kind" is "agents", yet no agent is listed.'];
  if (agents.length > MAX_AGENTS) return [`It has ${agents.length} agents, and the most is ${MAX_AGENTS}.`];
  const problems = [...new Set(agents.flatMap((agent) => problemsOfAgent(agent, agents, choices)))];
  if (problems.length) return problems;
  const placed = layersOf(agents).flat();
  const stuck = agents.filter((agent) => !placed.includes(agent)).map(({ id }) => `"${id}"`);
  return stuck.length ? [`The dependencies form a cycle, so ${stuck.join(' and ')} could never start.`] : [];
}

function problemsOfAgent(agent: PlannedAgent, all: readonly PlannedAgent[], choices: Choices): string[] {
  const { id, role, bundle, intent, depends_on } = agent;
  const available = `Available: ${choices.bundles.join(', ') || 'none'}.`;
  return [
    !ID.test(id) && `The id "${id}" must be 1 to 40 letters, digits, "-" or "_".`,
    RESERVED.includes(id.toLowerCase()) && `The id "${id}" is reserved.`,
    all.some((other) => other !== agent && other.id === id) && `The id "${id}" is used twice.`,
    !intent.trim() && `"${id}" has no intent.`,
    bundle !== null && !choices.bundles.includes(bundle) && `There is no bundle "${bundle}". ${available}`,
    bundle === null &&
      !choices.dynamicRoles &&
      `"${id}" is an invented role, which is not allowed. ${available}`,
    bundle === null && !role.trim() && `"${id}" has neither a bundle nor a role.`,
    ...depends_on.map(
      (needed) =>
        !all.some((other) => other.id === needed) &&
        `"${id}" depends on "${needed}", which is not in the plan. Take it out of "depends_on", or add that agent.`,
    ),
  ].filter((problem) => problem !== false);
}
