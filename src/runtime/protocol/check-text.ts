/** How a check reads. It is apart from the schemas, so that views need not load zod. */
import type { Check, CheckState } from './checks.ts';
import { formatSeconds } from './format.ts';

/** The message of the error on which the editor asks for a command. */
export const NO_CHECK_COMMAND = 'No test command was found for this project.';

export function describeCheck({ command, outcome, exit_code, wall_seconds }: Check): string {
  const time = formatSeconds(wall_seconds);
  return {
    passed: `${command} passed in ${time}.`,
    failed: `${command} failed with exit code ${exit_code} after ${time}.`,
    timed_out: `${command} timed out after ${time}.`,
    stopped: `${command} was stopped.`,
  }[outcome];
}

export const CHECK_LABELS: Record<CheckState['status'], string> = {
  none: '',
  running: 'Checks running',
  passed: 'Checks passed',
  failed: 'Checks failed',
  stale: 'Checks out of date',
  blocked: 'Checks not run',
};
