import { MissingProgram } from '../../scripts/toolchain.mjs';

/** Skips the test, or from a `before` hook the whole suite. The reporter prints the reason. */
export function skip(context, reason) {
  const runnable = context.runnable();
  (runnable.type === 'hook' ? runnable.parent : runnable).skipReason = reason;
  context.skip();
}

/** What `find` returns. If that program can't be had here, skips with the reason. */
export function need(context, find) {
  try {
    return find();
  } catch (error) {
    if (!(error instanceof MissingProgram)) throw error;
    skip(context, error.message);
  }
}

export const skipReasonOf = (test) =>
  test ? (test.skipReason ?? skipReasonOf(test.parent)) : 'No reason given.';
