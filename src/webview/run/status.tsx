import type { VNode } from 'preact';
import { formatCost, formatSeconds, formatTokens } from '../../runtime/protocol/format.ts';
import type { PlannedAgent } from '../../runtime/protocol/plan.ts';
import { awaitsApproval } from '../../runtime/protocol/standing.ts';
import type { AgentCard } from '../../runtime/protocol/transcript.ts';
import { Icon } from '../ui/icon.tsx';
import { useNow } from '../ui/use-now.ts';

const STATUSES: Record<AgentCard['status'], { icon: string; label: string }> = {
  waiting: { icon: 'circle-large', label: 'Waiting' },
  running: { icon: 'loading', label: 'Running' },
  done: { icon: 'pass', label: 'Done' },
  failed: { icon: 'error', label: 'Failed' },
  killed: { icon: 'stop-circle', label: 'Stopped' },
  skipped: { icon: 'circle-slash', label: 'Skipped' },
};

export function statusLabel(card: AgentCard): string {
  return STATUSES[card.status].label;
}

export function StatusIcon({ card }: { card: AgentCard }): VNode {
  if (card.steps.some(awaitsApproval)) {
    return <Icon name="shield" label="Needs approval" class="status-warning" />;
  }
  const { icon, label } = STATUSES[card.status];
  return <Icon name={icon} label={label} class={`status-${card.status}`} />;
}

/** How long an agent has worked, or its status if it never started. */
export function Elapsed({ card }: { card: AgentCard }): VNode {
  const running = card.status === 'running';
  const now = useNow(running);
  if (card.started_at === null) return <span class="figure">{statusLabel(card)}</span>;
  const seconds = running ? Math.max(0, Math.floor(now - card.started_at)) : card.wall_seconds;
  return <span class="figure">{running && seconds < 10 ? `${seconds}s` : formatSeconds(seconds)}</span>;
}

/** Empty while nothing has been spent. */
export function describeSpend({ tokens, cost_usd }: Pick<AgentCard, 'tokens' | 'cost_usd'>): string {
  return tokens ? `${formatTokens(tokens)} tokens · ${formatCost(cost_usd)}` : '';
}

/** Joins those of a few short facts that are there. */
export function dotted(...facts: (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}

export function describeSource({
  id,
  bundle,
  version,
  role,
}: PlannedAgent & { version?: string | null }): string {
  if (bundle === null) return role === id ? 'invented role' : `${role} (invented role)`;
  return version ? `${bundle}@${version}` : bundle;
}
