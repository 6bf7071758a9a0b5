import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { ChangedFile } from '../../../runtime/protocol/changes.ts';
import { describeCheck } from '../../../runtime/protocol/check-text.ts';
import { Button } from '../../ui/button.tsx';
import { Disclosure } from '../../ui/disclosure.tsx';
import { Icon } from '../../ui/icon.tsx';
import { Failure } from '../../ui/notice.tsx';
import { useAction } from '../../ui/use-action.ts';
import type { WebClient } from '../../web/page.tsx';
import { useData } from '../parts.tsx';

interface Props {
  client: WebClient;
  session_id: string;
  files: readonly ChangedFile[];
  running: boolean;
}

/** The project's tests, run on what applying would give. */
export function Checks({ client, session_id, files, running }: Props): VNode {
  const last = useData(() => client('last_check', { session_id }), [files]);
  const { busy, error, run } = useAction();
  const request = useRef<AbortController>(undefined);
  const stop = (): void => request.current?.abort();
  useEffect(() => stop, []);
  async function start(): Promise<void> {
    const { signal } = (request.current = new AbortController());
    await client('check', { session_id }, { signal }).catch((cause: unknown) => {
      if (!signal.aborted) throw cause;
    });
    last.reload();
  }
  const check = busy ? null : last.value?.check;
  const passed = check?.outcome === 'passed';
  return (
    <div class="panel test-run">
      <div class="buttons">
        {check && !check.stale ? (
          <Icon name={passed ? 'pass' : 'error'} class={passed ? 'status-done' : 'status-failed'} />
        ) : (
          <Icon name={busy ? 'loading' : 'beaker'} class="muted" />
        )}
        <p class="row-text" role="status">
          {check
            ? describeCheck(check)
            : busy
              ? 'Running the tests…'
              : 'The tests have not been run on these changes.'}
          {check?.stale && ' The files have changed since.'}
        </p>
        <Button disabled={running && !busy} onClick={busy ? stop : () => void run(start)}>
          {busy ? 'Stop tests' : 'Run tests'}
        </Button>
      </div>
      <Failure error={error} />
      {check && (
        <Disclosure id={`${session_id}/check`} label="Output">
          <pre class="output" tabIndex={0}>
            {[check.output, ...check.notes].join('\n')}
          </pre>
        </Disclosure>
      )}
    </div>
  );
}
