import type { Model } from '../models/model.ts';
import type { FileChange } from '../protocol/changes.ts';
import type { AgentSpec, Emit } from '../protocol/events.ts';
import type { Tool } from '../tools/tool.ts';
import { type Answer, type CheckOutput, judgeAnswer } from './answer-guard.ts';
import type { RunMeter } from './call-model.ts';
import { openConversation, type Opening } from './conversation.ts';
import { type Limits, startLimits } from './limits.ts';
import { createLoopGuard, MAX_REPEATS } from './loop-guard.ts';
import { callsOf, textOf, userMessage } from './messages.ts';
import { wrapUp } from './notes.ts';
import { type Approve, runCalls } from './run-calls.ts';
import { type Failure, failureOf, Stop } from './stop.ts';

/** Everything that makes one agent. */
export interface Agent extends Omit<Opening, 'tools'> {
  spec: AgentSpec;
  model: Model;
  tools: readonly Tool[];
  checkOutput?: CheckOutput;
}

export interface AgentScope {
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
}

/** Runs an agent from `agent_spawned` to `agent_finished`. A failure is a result like any other. */
export async function runAgent(agent: Agent, scope: AgentScope): Promise<AgentResult> {
  const { emit } = scope;
  const started = performance.now();
  emit('agent_spawned', agent.spec);
  const limits = startLimits(agent.spec.budget, scope.meter, scope.signal);
  const progress: Progress = { step: 0, changed: new Set() };
  let result: AgentResult;
  try {
    result = { answer: await work(agent, scope, limits, progress), changed: [...progress.changed] };
  } catch (error) {
    const failure = failureOf(limits.signal.aborted ? limits.signal.reason : error);
    if (failure.stopped === 'killed') emit('killed', { step: progress.step, reason: failure.error });
    result = { failure, changed: [...progress.changed] };
  } finally {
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

export function secondsSince(start: number): number {
  return Math.round(performance.now() - start) / 1000;
}

async function work(agent: Agent, scope: AgentScope, limits: Limits, progress: Progress): Promise<Answer> {
  const { model, tools, checkOutput } = agent;
  const { emit, meter, approve } = scope;
  const { signal, waiting } = limits;
  const loopGuard = createLoopGuard(meter);
  const conversation = await openConversation(
    {
      ...agent,
      tools: tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    },
    { model, emit, signal, meter, onUsage: limits.book },
    { changedFiles: () => [...progress.changed], onCompacted: loopGuard.forget },
  );
  const onChanged = (files: FileChange[]): void => {
    meter.edits++;
    for (const file of files) progress.changed.add(file.path);
  };
  const reminded = new Map<string, number>();
  let missingTool = agent.spec.require_tool;

  for (let step = 1; ; step++) {
    const near = limits.check(step);
    progress.step = step;
    if (near && !reminded.has('wrap_up')) {
      reminded.set('wrap_up', 1);
      emit('guardrail', { step, rule: 'wrap_up', tool: null, action: 'reprompt', skipped_answer: null });
      conversation.add(userMessage(wrapUp(near)));
    }
    const reply = await conversation.ask(step, !missingTool && !checkOutput);

    if (reply.stop === 'tool_calls') {
      conversation.add({ role: 'assistant', content: reply.content });
      const calls = callsOf(reply.content);
      const outputRoom = conversation.outputRoom();
      const results = await runCalls(calls, {
        step,
        tools,
        emit,
        signal,
        waiting,
        approve,
        outputRoom,
        onChanged,
      });
      conversation.add({ role: 'user', content: results });
      if (results.some((result) => result.ok && result.tool === missingTool)) missingTool = null;
      // Only cut-off replies in a row are hopeless.
      reminded.delete('output_limit');
      const looping = loopGuard.see(calls, results)?.name;
      if (!looping) continue;
      emit('guardrail', { step, rule: 'loop', tool: looping, action: 'refused', skipped_answer: null });
      const cause = `The loop guard stopped the agent: it made the same ${looping} call ${MAX_REPEATS} times, with the same result.`;
      throw new Stop('killed', cause, 'Send a follow-up that gives it another way to go.');
    }

    const text = textOf(reply.content);
    if (text && reply.stop === 'end') conversation.add({ role: 'assistant', content: reply.content });
    const verdict = judgeAnswer(reply, missingTool, checkOutput);
    if (!('rule' in verdict)) return verdict;
    const { rule, tool } = verdict;
    const times = reminded.get(rule) ?? 0;
    const action = times < verdict.reminders ? 'reprompt' : 'refused';
    emit('guardrail', { step, rule, tool, action, skipped_answer: text || null });
    if (action === 'refused') throw verdict.stop;
    reminded.set(rule, times + 1);
    conversation.add(userMessage(verdict.reminder));
  }
}
