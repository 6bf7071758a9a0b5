import { randomBytes } from 'node:crypto';

/** Twelve hex digits: short enough to type, and safe as a file name. */
export function newId(): string {
  return randomBytes(6).toString('hex');
}

/** Unix seconds. */
export function now(): number {
  return Date.now() / 1000;
}
