import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { CHECK_LABELS } from '../../runtime/protocol/check-text.ts';
import type { CheckActions, CheckState } from '../../runtime/protocol/checks.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import type { ScreenProps } from './screen.ts';

const ICONS: Record<CheckState['status'], [name: string, colour: string]> = {
  none: ['beaker', 'status-waiting'],
  running: ['loading', 'status-running'],
  passed: ['pass-filled', 'status-done'],
  failed: ['error', 'status-failed'],
  stale: ['history', 'status-warning'],
  blocked: ['circle-slash', 'status-waiting'],
};

/** Stays at the newest line, unless the user has scrolled up. */
function Output({ text }: { text: string }): VNode {
  const box = useRef<HTMLPreElement>(null);
  const following = useRef(true);
  useLayoutEffect(() => {
    if (following.current) box.current?.scrollTo({ top: box.current.scrollHeight });
  }, [text]);
  return (
    <pre
      ref={box}
      role="group"
      tabIndex={0}
      aria-label="Output of the checks"
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) =>
        (following.current = scrollHeight - scrollTop - clientHeight < 8)
      }
    >
      {text}
    </pre>
  );
}

/** The result of the project's tests on what accepting would give. */
export function ChecksRow({ client, act }: Pick<ScreenProps, 'client' | 'act'>): VNode {
  const [{ status, detail, output }, setState] = useState<CheckState>({
    status: 'none',
    detail: '',
    output: '',
  });
  useEffect(() => {
    const ended = new AbortController();
    // It fails only when the extension has gone, which the sidebar as a whole reports.
    client('watch_checks', {}, { signal: ended.signal, onItem: setState }).catch(() => {});
    return () => ended.abort();
  }, [client]);
  const on = (action: CheckActions['checks']['input']['action']) => () => act('checks', { action });
  const [icon, colour] = ICONS[status];
  return (
    <div class="checks" role="group" aria-label="Checks">
      <div class="checks-head">
        <Icon name={icon} class={colour} />
        <span class="checks-status" role="status" title={detail}>
          {status === 'none' ? <span class="muted">Not tested yet</span> : CHECK_LABELS[status]}
        </span>
        {status !== 'none' && status !== 'blocked' && (
          <IconButton icon="output" label="Show the output of the checks" onClick={on('output')} />
        )}
        {/* One button throughout, so that the keyboard's focus stays on it. */}
        <Button
          look="link"
          disabled={status === 'blocked'}
          onClick={on(status === 'running' ? 'stop' : 'run')}
        >
          {status === 'running'
            ? 'Cancel'
            : status === 'none' || status === 'blocked'
              ? 'Run checks'
              : 'Run again'}
        </Button>
      </div>
      {detail && <div class="checks-detail muted">{detail}</div>}
      {output && (status === 'running' || status === 'failed') && <Output text={output} />}
      {status === 'failed' && (
        <Button icon="hubot" onClick={on('fix')}>
          Have agents fix it
        </Button>
      )}
    </div>
  );
}
