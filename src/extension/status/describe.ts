import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import { addCost } from '../../runtime/protocol/fold.ts';
import { formatCost, listNames, plural } from '../../runtime/protocol/format.ts';
import { activityOf, hasEnded, requestsOf } from '../../runtime/protocol/standing.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';

export interface WatchedRun {
  session_id: string;
  title: string;
  turn: Turn;
  /** Its end could not be stored, as on a full disk, so its view still shows it at work. */
  unstored?: boolean;
}

export interface Standing {
  kind: 'waiting' | 'working' | 'done' | 'stopped' | 'failed';
  /** A word or two, for the status bar. */
  brief: string;
  /** A sentence or two. */
  full: string;
}

export const ICONS: Record<Standing['kind'], string> = {
  waiting: '$(bell-dot)',
  working: '$(loading~spin)',
  done: '$(check)',
  stopped: '$(stop-circle)',
  failed: '$(error)',
};

export function standingOf(turn: Turn): Standing {
  if (turn.outcome !== null) return endingOf(turn);
  if (turn.proposal)
    return { kind: 'waiting', brief: 'approve the plan', full: 'A plan waits for your approval.' };
  const [request] = requestsOf(turn);
  if (request) {
    const full = `${request.agent} ${describeApproval(request.approval).wants}, and needs your approval.`;
    return { kind: 'waiting', brief: 'approval needed', full };
  }
  const activity = activityOf(turn);
  if (activity) return { kind: 'working', brief: activity.toLowerCase(), full: `${activity}.` };
  const { agents } = turn;
  const running = agents.filter(({ status }) => status === 'running').map(({ id }) => id);
  const brief = agents.length > 1 ? `${agents.filter(hasEnded).length}/${agents.length} agents` : 'working';
  return { kind: 'working', brief, full: running.length ? `Working: ${listNames(running)}.` : 'Working.' };
}

function endingOf({ outcome, reply, error = '', agents }: Turn): Standing {
  if (outcome === 'killed') return { kind: 'stopped', brief: 'stopped', full: error };
  if (!reply) return { kind: 'failed', brief: 'failed', full: error };
  if (reply.source === 'clarify')
    return { kind: 'done', brief: 'has a question', full: 'There is a question for you.' };
  const uses = agents.flatMap(({ files }) => files.filter(({ op }) => op !== 'read'));
  const changed = new Set(uses.map(({ path }) => path)).size;
  const failed = agents.filter(({ status }) => status === 'failed').map(({ id }) => id);
  const sentences = [
    changed ? `Done, with changes to ${plural(changed, 'file')}.` : 'The reply is ready.',
    ...(failed.length ? [`${listNames(failed)} failed.`] : []),
  ];
  return { kind: 'done', brief: 'done', full: sentences.join(' ') };
}

/** Nothing until a model call has been paid for. */
export function costOf(runs: readonly WatchedRun[]): string | undefined {
  if (!runs.some(({ turn }) => turn.tokens > 0)) return undefined;
  return formatCost(runs.map(({ turn }) => turn.cost_usd).reduce(addCost, 0));
}

export interface Summary {
  kind: Standing['kind'];
  text: string;
  tooltip: string;
}

/** The active runs in one line, or while there is none the latest run. What needs the user comes first. */
export function summarise(runs: readonly WatchedRun[]): Summary | undefined {
  const active = runs.filter(({ turn }) => turn.outcome === null);
  const counted = active.length ? active : runs.slice(-1);
  const standings = counted.map(({ turn }) => standingOf(turn));
  const lead = standings.find(({ kind }) => kind === 'waiting') ?? standings[0];
  if (!lead) return undefined;
  const several = counted.length > 1;
  const facts = [
    several && plural(counted.length, 'run'),
    (!several || lead.kind === 'waiting') && lead.brief,
    costOf(counted),
  ];
  const lines = runs.map((run) =>
    [`${run.title}:`, standingOf(run.turn).full, costOf([run])].filter(Boolean).join(' '),
  );
  return { kind: lead.kind, text: `plnt: ${facts.filter(Boolean).join(' · ')}`, tooltip: lines.join('\n') };
}

/** A quick pick draws `$(name)` as an icon, and a title or an intent may well hold `$(pwd)`. */
export function withoutIcons(text: string): string {
  return text.replace(/\$\([\w~-]+\)/g, '\\$&');
}
