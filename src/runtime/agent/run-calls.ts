import type { ToolCallPart, ToolResultPart } from '../models/model.ts';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import type { Emit } from '../protocol/events.ts';
import { clip } from '../protocol/format.ts';
import type { Tool, ToolResult, Waiting } from '../tools/tool.ts';
import { resultFor } from './messages.ts';
import { NOT_RUN } from './notes.ts';

/** How much of a call's arguments and output the event log keeps. The model gets all of it. */
const LOGGED_LENGTH = 4000;
const MIN_OUTPUT_LIMIT = 500;

/** Resolves if the request is allowed, and else throws the reason. */
export type Approve = (request: ApprovalRequest, call_id: string, signal: AbortSignal) => Promise<void>;

export interface CallScope {
  step: number;
  tools: readonly Tool[];
  emit: Emit;
  signal: AbortSignal;
  waiting: Waiting;
  approve: Approve;
  spareSeconds: () => number;
  /** Characters of output for all calls together. */
  outputRoom: number;
  onResult: (result: ToolResult) => void;
}

/** Gives each call of a reply exactly one result. Read-only neighbours run together, all others in order. */
export async function runCalls(calls: readonly ToolCallPart[], scope: CallScope): Promise<ToolResultPart[]> {
  const outputLimit = Math.max(MIN_OUTPUT_LIMIT, Math.floor(scope.outputRoom / calls.length));
  const results: Promise<ToolResultPart>[] = [];
  let reading = false;
  for (const call of calls) {
    const tool = scope.tools.find(({ name }) => name === call.name);
    const readOnly = tool?.read_only ?? true;
    if (results.length && !(reading && readOnly)) await Promise.all(results);
    reading = readOnly;
    results.push(runCall(call, tool, outputLimit, scope));
  }
  return Promise.all(results);
}

async function runCall(
  call: ToolCallPart,
  tool: Tool | undefined,
  outputLimit: number,
  { step, tools, emit, signal, waiting, approve, spareSeconds, onResult }: CallScope,
): Promise<ToolResultPart> {
  if (signal.aborted) return resultFor(call, false, NOT_RUN);
  const { id: call_id, name } = call;
  emit('tool_call', { step, call_id, tool: name, args: clipStrings(call.args) });
  let result: ToolResult;
  if (!tool) {
    result = refusal(
      `There is no tool "${name}". You have: ${tools.map((t) => t.name).join(', ') || 'none'}.`,
    );
  } else if (call.error) {
    result = refusal(call.error);
  } else {
    result = await tool.run(call.args, {
      signal,
      waiting,
      spareSeconds,
      outputLimit,
      onOutput: (text) => emit('command_output', { call_id, text }),
      approve: (request) => waiting(approve(request, call_id, signal)),
    });
  }
  const { ok, output, read, changed } = result;
  onResult(result);
  if (changed.length) emit('files_changed', { step, call_id, files: changed });
  emit('tool_result', { step, call_id, tool: name, ok, output: clip(output, LOGGED_LENGTH), read });
  return resultFor(call, ok, output);
}

function refusal(output: string): ToolResult {
  return { ok: false, output, read: [], changed: [] };
}

function clipStrings(value: unknown): unknown {
  if (typeof value === 'string') return clip(value, LOGGED_LENGTH);
  if (Array.isArray(value)) return value.map(clipStrings);
  if (typeof value !== 'object' || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, clipStrings(item)]));
}
