import type { Model, ToolResultPart } from '../models/model.ts';
import { callsOf } from '../models/reply.ts';
import type { Attachment } from '../protocol/attachments.ts';
import type { AgentSpec, Emit } from '../protocol/events.ts';
import { clip } from '../protocol/format.ts';
import type { Tool, ToolResult } from '../tools/tool.ts';
import { type Answer, type CheckOutput, judgeAnswer } from './answer-guard.ts';
import { imagesOf, readAttachments } from './attachments.ts';
import type { RunMeter } from './call-model.ts';
import { openConversation, type Opening } from './conversation.ts';
import { type Limits, startLimits } from './limits.ts';
import { createLoopGuard, MAX_REPEATS } from './loop-guard.ts';
import { textOf, userMessage } from './messages.ts';
import { projectRules, REPEATED, steering, wrapUp } from './notes.ts';
import { type Approve, type CallScope, runCalls } from './run-calls.ts';
import { type Failure, failureOf, Stop } from './stop.ts';

/** Everything that makes one agent. */
export interface Agent extends Omit<Opening, 'tools'> {
  spec: AgentSpec;
  model: Model;
  tools: readonly Tool[];
  checkOutput?: CheckOutput;
}

/** How the user's words reach an agent. `receive` is set for as long as it could still act on them. */
export interface Inbox {
  receive?: (text: string) => void;
}

export interface Rules {
  path: string;
  text: string;
}

/** The project's instructions that govern these files, from the top folder down. */
export type RulesFor = (files: readonly string[]) => Promise<Rules[]>;

export interface AgentScope {
  attachments: readonly Attachment[];
  rulesFor?: RulesFor;
  inbox: Inbox;
  emit: Emit;
  signal: AbortSignal;
  meter: RunMeter;
  approve: Approve;
}

export type AgentResult = { changed: string[] } & (
  { answer: Answer; failure?: undefined } | { answer?: undefined; failure: Failure }
);

interface Progress {
  step: number;
  changed: Set<string>;
  /** What the user has said since the last model call began. */
  unread: string[];
}

/** However large the window, since every call of every agent carries it. */
const MAX_RULES_LENGTH = 40_000;

/** Runs an agent from `agent_spawned` to `agent_finished`. A failure is a result like any other. */
export async function runAgent(agent: Agent, scope: AgentScope): Promise<AgentResult> {
  const { emit } = scope;
  const started = performance.now();
  emit('agent_spawned', agent.spec);
  const limits = startLimits(agent.spec.budget, scope.meter, scope.signal);
  const progress: Progress = { step: 0, changed: new Set(), unread: [] };
  scope.inbox.receive = (text) => {
    emit('agent_steered', { step: progress.step, text });
    progress.unread.push(text);
  };
  let result: AgentResult;
  try {
    result = { answer: await work(agent, scope, limits, progress), changed: [...progress.changed] };
  } catch (error) {
    const failure = failureOf(limits.signal.aborted ? limits.signal.reason : error);
    if (failure.stopped === 'killed') emit('killed', { step: progress.step, reason: failure.error });
    result = { failure, changed: [...progress.changed] };
  } finally {
    scope.inbox.receive = undefined;
    limits.close();
  }
  emit('agent_finished', {
    outcome: result.failure?.stopped ?? 'ok',
    answer: result.answer?.text ?? null,
    error: result.failure?.error ?? null,
    tokens: limits.tokens(),
    wall_seconds: secondsSince(started),
  });
  return result;
}

function secondsSince(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}

async function work(agent: Agent, scope: AgentScope, limits: Limits, progress: Progress): Promise<Answer> {
  const { model, tools, checkOutput } = agent;
  const { emit, meter, approve, attachments, rulesFor } = scope;
  const { signal, waiting } = limits;
  const loopGuard = createLoopGuard(meter);
  const conversation = await openConversation(
    {
      ...agent,
      images: imagesOf(attachments),
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    },
    { model, emit, signal, meter, onUsage: limits.book },
    { changedFiles: () => [...progress.changed], onCompacted: loopGuard.forget, onResumed: limits.inherit },
  );
  const reminded = new Map<string, number>();
  let missingTool = agent.spec.require_tool;
  let touched: string[] = [];

  function onResult({ read, changed }: ToolResult): void {
    if (changed.length) meter.edits++;
    for (const { path } of changed) progress.changed.add(path);
    touched = touched.concat(
      read,
      changed.map(({ path }) => path),
    );
  }

  const scopeAt = (step: number): CallScope => ({
    step,
    tools,
    emit,
    signal,
    waiting,
    approve,
    spareSeconds: limits.spareSeconds,
    outputRoom: conversation.outputRoom(),
    onResult,
  });

  /** What follows from a step's tool calls. */
  async function afterCalls(step: number, results: ToolResultPart[]): Promise<void> {
    if (results.some((result) => result.ok && result.tool === missingTool)) missingTool = null;
    const room = Math.min(MAX_RULES_LENGTH, conversation.outputRoom() / 2);
    for (const { path, text } of (await rulesFor?.(touched.splice(0))) ?? []) {
      const rules = projectRules(path, clip(text, room));
      if (!path.includes('/')) conversation.carry(rules);
      if (conversation.tell(rules)) emit('rules_read', { step, path });
    }
  }

  const attached = await readAttachments(attachments, scopeAt(0));
  await afterCalls(0, attached.results);
  if (attached.text) conversation.add(userMessage(attached.text));

  for (let step = 1; ; step++) {
    const near = limits.check(step);
    progress.step = step;
    if (near && !reminded.has('wrap_up')) {
      reminded.set('wrap_up', 1);
      emit('guardrail', { step, rule: 'wrap_up', tool: null, action: 'reprompt', skipped_answer: null });
      conversation.add(userMessage(wrapUp(near)));
    }
    for (const text of progress.unread.splice(0)) {
      conversation.add(userMessage(steering(text, step)));
      conversation.carry(steering(text, step));
    }
    const reply = await conversation.ask(step, !missingTool && !checkOutput);

    if (reply.stop === 'tool_calls') {
      conversation.add({ role: 'assistant', content: reply.content });
      const calls = callsOf(reply);
      const results = await runCalls(calls, scopeAt(step));
      const repeats = loopGuard.see(calls, results);
      const warned = results.map((result, index) =>
        repeats[index] === MAX_REPEATS - 1 ? { ...result, output: result.output + REPEATED } : result,
      );
      conversation.add({ role: 'user', content: warned });
      await afterCalls(step, results);
      // Only cut-off or empty replies in a row are hopeless.
      reminded.delete('output_limit');
      reminded.delete('empty_answer');
      const looping = calls[repeats.indexOf(MAX_REPEATS)]?.name;
      if (!looping) continue;
      emit('guardrail', { step, rule: 'loop', tool: looping, action: 'refused', skipped_answer: null });
      const cause = `The loop guard stopped the agent: it made the same ${looping} call ${MAX_REPEATS} times, with the same result.`;
      throw new Stop('killed', cause, 'Send a follow-up that gives it another way to go.');
    }

    const text = textOf(reply.content);
    if (text && reply.stop === 'end') conversation.add({ role: 'assistant', content: reply.content });
    const verdict = judgeAnswer(reply, missingTool, checkOutput);
    if (!('rule' in verdict)) {
      // An answer that crossed with the user's words is not the last one.
      if (progress.unread.length && step < agent.spec.budget.max_steps) continue;
      scope.inbox.receive = undefined;
      return verdict;
    }
    const { rule, tool } = verdict;
    const times = reminded.get(rule) ?? 0;
    const action = times < verdict.reminders ? 'reprompt' : 'refused';
    emit('guardrail', { step, rule, tool, action, skipped_answer: text || null });
    if (action === 'refused') throw verdict.stop;
    reminded.set(rule, times + 1);
    conversation.add(userMessage(verdict.reminder));
  }
}
