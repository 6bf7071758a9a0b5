import type { VNode } from 'preact';
import type { OtherRun } from '../../runtime/protocol/sidebar.ts';
import { Icon } from '../ui/icon.tsx';
import type { ScreenProps } from './screen.ts';

const LOOKS: Record<OtherRun['status'], [icon: string, tone: string, words: string]> = {
  running: ['loading', 'running', 'running'],
  waiting: ['bell-dot', 'warning', 'needs you'],
  finished: ['pass', 'done', 'finished'],
  failed: ['error', 'failed', 'failed'],
};

/** The sessions that work, wait or have ended behind the one on show. */
export function OtherRuns({ state, act }: ScreenProps): VNode | null {
  const others = state.runs.filter(({ session_id }) => session_id !== state.session_id);
  if (others.length === 0) return null;
  return (
    <nav class="other-runs" aria-label="Other sessions">
      {others.map(({ session_id, title, status }) => {
        const [icon, tone, words] = LOOKS[status];
        return (
          <button
            key={session_id}
            type="button"
            title={title}
            onClick={() => act('show_session', { session_id })}
          >
            <Icon name={icon} class={`status-${tone}`} />
            <span class="session-title">{title || 'Untitled'}</span>
            <span class="figure">{words}</span>
          </button>
        );
      })}
    </nav>
  );
}
