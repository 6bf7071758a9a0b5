import { formatCost, formatSeconds, formatTokens, paragraphs, subjectOf } from './format.ts';
import type { AgentCard, Transcript, Turn } from './transcript.ts';

/** Inline code that no backtick in the text can end. */
function code(text: string): string {
  const line = text.replace(/\s+/g, ' ');
  const longest = (line.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 0);
  const fence = '`'.repeat(longest + 1);
  return longest ? `${fence} ${line} ${fence}` : fence + line + fence;
}

const quoted = (text: string): string => text.trim().replace(/^/gm, '> ');

function describeAgent(card: AgentCard, turn: Turn): string {
  const steps = card.steps.flatMap((step) => {
    if (step.kind === 'steer') return `- You said: ${code(step.text)}`;
    if (step.kind !== 'tool') return [];
    return `- ${code(`${step.tool} ${subjectOf(step.args)}`.trim())}${step.ok ? '' : ' (failed)'}`;
  });
  const changed = card.files.filter(({ op }) => op !== 'read').map(({ path, op }) => `${code(path)} (${op})`);
  return paragraphs(
    `### ${card.id}: ${card.status}`,
    turn.parent && quoted(card.intent),
    steps.join('\n'),
    changed.length > 0 && `Changed: ${changed.join(', ')}`,
    card.answer !== turn.reply?.text && card.answer,
    card.error,
  );
}

function describeTurn(turn: Turn, index: number): string {
  const attached = turn.user.attachments?.map(({ label }) => code(label)).join(', ');
  return paragraphs(
    `## Turn ${index + 1}`,
    quoted(turn.user.text),
    attached && `Attached: ${attached}`,
    turn.parent?.kind === 'agents' && `Plan: ${turn.parent.reason}`,
    ...turn.agents.map((card) => describeAgent(card, turn)),
    turn.reply && `### Reply\n\n${turn.reply.text}`,
    turn.error && `### No reply\n\n${turn.error}`,
    `_${formatSeconds(turn.wall_seconds)}, ${formatTokens(turn.tokens)} tokens, ${formatCost(turn.cost_usd)}_`,
  );
}

export function toMarkdown({ title, workspace, scripted, turns }: Transcript): string {
  const about = [
    workspace && `Workspace: ${code(workspace)}`,
    scripted && 'A scripted demo: no real model took part.',
  ];
  return `${paragraphs(`# ${title || 'New session'}`, ...about, ...turns.map(describeTurn))}\n`;
}
