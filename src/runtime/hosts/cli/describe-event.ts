import type { StoredEvent } from '../../protocol/events.ts';
import { describeGuardrail, describeRetry } from '../../protocol/fold.ts';
import { formatCost, formatSeconds, formatTokens, plural, subjectOf } from '../../protocol/format.ts';
import { describeDecision } from './describe-review.ts';
import { describeFailure, oneLine, paint, plain } from './terminal.ts';

const MAX_LISTED = 5;
const MARKS = { created: '+', modified: '~', deleted: '-' };

function firstOf(lines: string[]): string[] {
  return lines.length > MAX_LISTED + 1
    ? [...lines.slice(0, MAX_LISTED), `and ${lines.length - MAX_LISTED} more`]
    : lines;
}

/** The lines that tell a person about an event, live or afterwards. The message and the reply are not among them. */
export function describeEvent(event: StoredEvent): string[] {
  const by = (text: string): string => `${paint('cyan', `[${event.agent_id || 'plnt'}]`)} ${text}`;
  switch (event.kind) {
    case 'parent_decision': {
      const { decision, reason, agents } = event.payload;
      if (decision !== 'agents') return [];
      const plan = agents.map(({ id, bundle, role, intent, depends_on }) => {
        const facts = [
          bundle !== id && (bundle ?? role),
          depends_on.length > 0 && `after ${depends_on.join(', ')}`,
        ];
        const aside = facts.filter(Boolean).join(', ');
        return `  ${paint('bold', id)}${aside && ` (${oneLine(aside)})`}: ${oneLine(intent, 200)}`;
      });
      return [by(oneLine(reason, 300)), ...plan];
    }
    case 'agent_spawned':
      return [by(paint('dim', `started on ${oneLine(event.payload.model)}`))];
    case 'model_call':
      return event.payload.purpose === 'synthesize' ? [by(paint('dim', 'merging the answers'))] : [];
    case 'model_result':
      return event.payload.text ? [by(oneLine(event.payload.text, 300))] : [];
    case 'model_retry':
      return [by(paint('yellow', oneLine(describeRetry(event.payload), 300)))];
    case 'guardrail':
      return [by(paint('yellow', oneLine(describeGuardrail(event.payload))))];
    case 'agent_steered':
      return [by(`you said: ${oneLine(event.payload.text, 300)}`)];
    case 'rules_read':
      return [by(paint('dim', `follows ${oneLine(event.payload.path)}`))];
    case 'session_rewound':
      return [
        `Rewound to before run ${event.payload.run_id}, taking back changes to ${plural(event.payload.files.length, 'file')}.`,
      ];
    case 'compaction':
      return [by(paint('dim', 'summarised the conversation to fit the context window'))];
    case 'tool_call':
      return [
        by(
          `${paint('dim', oneLine(event.payload.tool))} ${oneLine(subjectOf(event.payload.args))}`.trimEnd(),
        ),
      ];
    case 'tool_result':
      return event.payload.ok ? [] : [by(`  ${paint('yellow', oneLine(event.payload.output, 200))}`)];
    case 'files_changed': {
      const lines = event.payload.files.map(({ path, op }) => `${MARKS[op]} ${oneLine(path)}`);
      return firstOf(lines).map((line) => by(`  ${paint('green', line)}`));
    }
    case 'copy_ready': {
      const lines = event.payload.left_out.map(({ path, reason }) => oneLine(`${path} (${reason})`));
      return lines.length ? [by(paint('dim', `left out of the copy: ${firstOf(lines).join(', ')}`))] : [];
    }
    case 'agent_finished': {
      const { outcome, error, tokens, wall_seconds } = event.payload;
      if (outcome === 'skipped') return [by(paint('dim', 'skipped'))];
      if (outcome !== 'ok') return [by(paint('red', oneLine(error ?? outcome, 300)))];
      return [
        by(`${paint('green', 'done')} in ${formatSeconds(wall_seconds)}, ${formatTokens(tokens)} tokens`),
      ];
    }
    case 'run_error':
      return [describeFailure(event.payload.error, event.payload.hint)];
    case 'run_finished': {
      const { tokens, cost_usd, wall_seconds } = event.payload;
      return [
        paint(
          'dim',
          `${formatSeconds(wall_seconds)}, ${formatTokens(tokens)} tokens, ${formatCost(cost_usd)}`,
        ),
      ];
    }
    case 'review_decision': {
      const { action, files } = event.payload;
      const paths = firstOf(files.map((file) => plain(file.path))).join(', ');
      return [`${describeDecision(action, plural(files.length, 'file'))}: ${paths}`];
    }
    default:
      return [];
  }
}
