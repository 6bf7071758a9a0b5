import type { Caller, RunMeter } from '../agent/call-model.ts';
import type { RulesFor } from '../agent/run-agent.ts';
import type { Approve } from '../agent/run-calls.ts';
import type { Supplies } from '../bundles/spec.ts';
import type { Attachment } from '../protocol/attachments.ts';
import type { Emit, Payload } from '../protocol/events.ts';
import type { Memory } from '../protocol/memory.ts';
import { PARENT_ID } from '../protocol/plan.ts';
import type { Turn } from '../protocol/transcript.ts';
import type { Controls } from './controls.ts';

/** The state of the workspace as a run begins. */
export interface WorkspaceState {
  name: string;
  outline: string;
  /** Files with changes that the user has not decided on. */
  pending: string[];
  /** Those among them where the user's own edits clash. */
  conflicted: string[];
}

/** Everything that a run is given. The store stays out of sight behind `emitAs` and `memoryOf`. */
export interface Run {
  text: string;
  attachments: readonly Attachment[];
  rulesFor?: RulesFor;
  controls: Controls;
  /** The session's earlier turns. */
  earlier: readonly Turn[];
  workspace: WorkspaceState | null;
  supplies: Supplies;
  signal: AbortSignal;
  meter: RunMeter;
  emitAs: (agent: string) => Emit;
  approveAs: (agent: string) => Approve;
  memoryOf: (name: string) => Memory;
}

export type Reply = Payload<'assistant_message'>;

export function parentOf({ supplies, emitAs, signal, meter }: Run): Caller {
  return { model: supplies.models.parent, emit: emitAs(PARENT_ID), signal, meter };
}
