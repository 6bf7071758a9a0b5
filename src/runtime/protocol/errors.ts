/** Why a request failed. Each host maps a code to its own signal, such as an HTTP status. */
export type ErrorCode =
  | 'invalid'
  | 'not_found'
  | 'conflict'
  | 'unauthorized'
  | 'forbidden'
  | 'too_large'
  | 'limit'
  | 'unavailable'
  | 'internal';

/** A failure meant to be read by a person or a model: `message` names the cause and `hint` the fix. */
export class PlntError extends Error {
  readonly code: ErrorCode;
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function hintOf(error: unknown): string | undefined {
  if (error instanceof PlntError) return error.hint;
  return errnoOf(error) === 'ENOSPC'
    ? 'Free some room on the disk that holds PLNT_HOME (~/.plnt) or the workspace.'
    : undefined;
}

/** The cause and its fix as one piece of text. */
export function explain(error: unknown): string {
  return [messageOf(error), hintOf(error)].filter(Boolean).join(' ');
}

/** The `code` of a system error, such as `ENOENT`. */
export function errnoOf(error: unknown): string | undefined {
  return error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : undefined;
}

/** One line for each problem that zod found, naming the field. */
export function describeIssues(issues: readonly { path: PropertyKey[]; message: string }[]): string {
  return issues
    .map(({ path, message }) => (path.length ? `${path.map(String).join('.')}: ${message}` : message))
    .join('; ');
}
