import type * as vscode from 'vscode';
import type { StoredEvent } from '../../runtime/protocol/events.ts';
import { describeRetry } from '../../runtime/protocol/fold.ts';
import { formatCost, formatSeconds, formatTokens, plural } from '../../runtime/protocol/format.ts';

type Line = [level: 'debug' | 'info' | 'warn' | 'error', text: string];

/** Logs are pasted into bug reports, so no message, answer, argument or file content goes in. */
export function logEvent(log: vscode.LogOutputChannel, event: StoredEvent): void {
  const [level, text] = lineOf(event) ?? [];
  if (level) log[level](`[${`${event.session_id} ${event.agent_id}`.trim()}] ${text}`);
}

function lineOf({ kind, payload }: StoredEvent): Line | undefined {
  switch (kind) {
    case 'run_started':
      return ['info', `Run started: ${payload.bundle ?? 'the parent'} with ${payload.model}.`];
    case 'plan_proposed':
      return ['info', 'The plan waits for approval.'];
    case 'parent_decision':
      return ['info', `Decided on ${payload.agents.map(({ id }) => id).join(', ') || payload.decision}.`];
    case 'agent_spawned':
      return ['info', `Started as ${payload.bundle ?? 'an invented role'} with ${payload.model}.`];
    case 'model_result': {
      const { model, latency_ms, prompt_tokens, cached_tokens, completion_tokens } = payload;
      const tokens = `${prompt_tokens} tokens in (${cached_tokens} cached), ${completion_tokens} out`;
      return ['debug', `${model} answered in ${Math.round(latency_ms)} ms: ${tokens}.`];
    }
    case 'model_retry':
      return ['warn', describeRetry(payload)];
    case 'model_error':
      return ['error', `${payload.message} ${payload.hint}`];
    case 'tool_result':
      return ['debug', `${payload.tool} ${payload.ok ? 'succeeded' : 'failed'}.`];
    case 'approval_requested':
      return ['info', `Asks for approval: ${payload.reason}.`];
    case 'approval_answered':
      return ['info', `The answer is ${payload.answer}.`];
    case 'copy_ready':
      return ['info', `Copied ${plural(payload.files, 'file')} in ${formatSeconds(payload.wall_seconds)}.`];
    case 'agent_finished':
      return payload.error === null
        ? ['info', `Ended: ${payload.outcome}, ${formatSeconds(payload.wall_seconds)}.`]
        : ['warn', `Ended: ${payload.outcome}. ${payload.error}`];
    case 'run_error':
      return [payload.stopped === 'killed' ? 'info' : 'error', payload.error];
    case 'run_finished': {
      const { outcome, wall_seconds, tokens, cost_usd } = payload;
      const spent = `${formatSeconds(wall_seconds)}, ${formatTokens(tokens)} tokens, ${formatCost(cost_usd)}`;
      return ['info', `Run ended: ${outcome}, ${spent}.`];
    }
    default:
      return undefined;
  }
}
