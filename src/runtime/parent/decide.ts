import { callModel } from '../agent/call-model.ts';
import { textOf, userMessage } from '../agent/messages.ts';
import { Stop } from '../agent/stop.ts';
import type { Install } from '../bundles/installs.ts';
import { obstacleTo, toolNamesOf } from '../bundles/spec.ts';
import type { Message } from '../models/model.ts';
import { nameOf } from '../protocol/attachment-facts.ts';
import { explain } from '../protocol/errors.ts';
import { clip, paragraphs } from '../protocol/format.ts';
import type { Plan } from '../protocol/plan.ts';
import { describeMessage, describeWorkspace, section } from './briefing.ts';
import { planGrammar, planSchema, readPlan } from './check-plan.ts';
import {
  DECIDE_NOW,
  NO_WORKSPACE,
  planExamples,
  PLANNER,
  READ_ONLY,
  repairRequest,
  ROLES_ALLOWED,
  ROLES_FORBIDDEN,
} from './prompts.ts';
import { parentOf, type Run } from './run.ts';

/** Whom the parent can call on. */
export interface Team {
  /** Null for the one local user. */
  tenant: string | null;
  installs: readonly Install[];
  /** Why each of the other installs did not load. */
  broken: readonly string[];
  dynamicRoles: boolean;
  concurrency: number;
}

/** One call for the plan, and one more if it must be repaired. Returns the plan and the number of calls. */
export async function decide(run: Run, team: Team, history: string): Promise<{ plan: Plan; calls: number }> {
  const { supplies } = run;
  const offers = team.installs.map((install) => ({
    meta: install.bundle.manifest.meta,
    tools: toolNamesOf(install, supplies),
    obstacle: obstacleTo(install, supplies),
  }));
  const ready = offers.filter(({ obstacle }) => !obstacle);
  const choices = { bundles: ready.map(({ meta }) => meta.name), dynamicRoles: team.dynamicRoles };
  const roster = ready.map(
    ({ meta, tools }) => `- ${meta.name}: ${meta.description} Tools: ${tools.join(', ') || 'none'}.`,
  );
  const system = paragraphs(
    PLANNER,
    team.tenant !== null && `You work for ${team.tenant}.`,
    section('agents', roster.join('\n') || 'None.'),
    section(
      'unavailable',
      [...offers.flatMap(({ obstacle }) => (obstacle ? explain(obstacle) : [])), ...team.broken].join('\n'),
    ),
    team.dynamicRoles ? ROLES_ALLOWED : ROLES_FORBIDDEN,
    planExamples(choices.bundles),
    !run.workspace && NO_WORKSPACE,
    supplies.readOnly && READ_ONLY,
  );
  const context = paragraphs(describeWorkspace(run.workspace), section('earlier_conversation', history));
  const messages: Message[] = [
    userMessage(
      paragraphs(
        context,
        context && DECIDE_NOW,
        describeMessage('user_message', run.text, run.attachments.map(nameOf)),
      ),
    ),
  ];
  const request = {
    system,
    messages,
    tools: [],
    output_schema: planSchema(choices),
    grammar: planGrammar(choices),
    effort: 'low' as const,
  };

  for (let step = 1; ; step++) {
    const reply = await callModel(parentOf(run), request, { step, purpose: 'decide', stream: false });
    const text = textOf(reply.content);
    const plan =
      reply.stop === 'end' ? readPlan(text, choices) : ['The reply was cut off. Keep the plan short.'];
    if (!Array.isArray(plan)) return { plan, calls: step };
    if (step === 2) {
      const hint = 'Rephrase the request, name the agent yourself, or give the parent a more capable model.';
      throw new Stop('error', `The parent's plan was invalid, even after a repair. ${plan.join(' ')}`, hint);
    }
    if (text) messages.push({ role: 'assistant', content: [{ type: 'text', text: clip(text, 8000) }] });
    messages.push(userMessage(repairRequest(plan)));
  }
}
