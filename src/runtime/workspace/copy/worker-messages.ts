import type { ErrorCode } from '../../protocol/errors.ts';
import type { Payload } from '../../protocol/events.ts';
import type { Content } from '../content.ts';
import type { Operations } from './worker.ts';

export interface Call {
  id: number;
  /** Which of the thread's copies it is about. */
  copy: number;
  name: keyof Operations;
  args: unknown[];
}

export type Reply =
  | { id: number; progress: Payload<'copy_progress'> }
  | { id: number; result: unknown }
  | { id: number; error: { code: ErrorCode; message: string; hint: string | undefined } };

/** A Buffer arrives from another thread as a plain Uint8Array. */
export function revive(content: Content): Content {
  if (content?.kind !== 'file') return content;
  const { buffer, byteOffset, byteLength } = content.bytes;
  return { ...content, bytes: Buffer.from(buffer, byteOffset, byteLength) };
}
