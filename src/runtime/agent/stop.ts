import { hintOf, messageOf, PlntError } from '../protocol/errors.ts';
import type { Payload, StopReason } from '../protocol/events.ts';

/** Ends an agent or a run early. It is also the reason that their abort signals carry. */
export class Stop extends PlntError {
  readonly reason: StopReason;

  constructor(reason: StopReason, message: string, hint?: string) {
    super('limit', message, hint);
    this.reason = reason;
  }
}

export type Failure = Payload<'run_error'>;

export function failureOf(error: unknown): Failure {
  const stopped = error instanceof Stop ? error.reason : 'error';
  return { stopped, error: messageOf(error), hint: hintOf(error) ?? null };
}
