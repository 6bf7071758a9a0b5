import { describeCheck } from '../../protocol/check-text.ts';
import type { Check, CheckProgress } from '../../protocol/checks.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import { askApproval } from './ask-approval.ts';
import type { Cli } from './cli.ts';
import { inform, paint, plain, print, printJson } from './terminal.ts';

type Input = RuntimeApi['check']['input'];

export type CheckOptions = Omit<Input, 'session_id'> & { last?: boolean; json?: boolean };

async function run(call: Cli['call'], input: Input, quiet: boolean): Promise<Check> {
  const stop = new AbortController();
  // Each is heard once, so that a second Ctrl-C ends the process as usual.
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(name, () => stop.abort());
  function onItem(progress: CheckProgress): void {
    if (progress.kind === 'approval') {
      const { approval_id, request } = progress;
      askApproval('plnt check', request, stop.signal)
        .then((answer) => call('answer_approval', { session_id: input.session_id, approval_id, answer }))
        .catch(() => stop.abort());
    }
    if (quiet) return;
    if (progress.kind === 'command') inform(paint('dim', `$ ${plain(progress.command)}`));
    if (progress.kind === 'output') process.stderr.write(plain(progress.text));
  }
  return call('check', input, { signal: stop.signal, onItem });
}

/** True if the checks passed on what applying would now give. */
export async function checkSession(
  call: Cli['call'],
  session_id: string,
  { last, json = false, ...options }: CheckOptions,
): Promise<boolean> {
  const check = last
    ? (await call('last_check', { session_id })).check
    : await run(call, { session_id, ...options }, json);
  if (!check)
    throw new PlntError('not_found', 'This session has had no check.', `Run: plnt check ${session_id}`);
  const holds = check.outcome === 'passed' && !check.stale;
  if (json) printJson(check);
  else {
    const stale = check.stale ? ' The files have changed since, so that is out of date.' : '';
    print(paint(holds ? 'green' : 'red', plain(describeCheck(check)) + stale));
    for (const note of check.notes) inform(paint('dim', plain(note)));
  }
  return holds;
}
