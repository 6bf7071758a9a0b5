import { estimateTokens } from '../agent/messages.ts';
import { summarize } from '../agent/summarize.ts';
import { paragraphs } from '../protocol/format.ts';
import { PARENT_ID } from '../protocol/plan.ts';
import { describeTurn, section } from './briefing.ts';
import { parentOf, type Run } from './run.ts';

/** The earlier conversation goes into every prompt of a run, and may take this share of the smallest window. */
const SHARE = 0.3;
/** However large the window, since each agent pays for it against its token budget. */
const MAX_TOKENS = 24_000;

/** Notes that stand for the turns up to and including the run `through`. */
interface Summary {
  through: string;
  text: string;
}

/** The session so far, as text. When it outgrows its room, all but the latest turns become a summary. */
export async function historyOf(run: Run): Promise<string> {
  if (!run.earlier.length) return '';
  const memory = run.memoryOf(PARENT_ID);
  const stored = memory.load()?.messages[0] as Summary | undefined;
  const covered = run.earlier.findIndex((turn) => turn.run_id === stored?.through) + 1;
  const turns = run.earlier.slice(covered);
  const summary = section('summary', covered > 0 && stored?.text);
  const texts = turns.map(describeTurn);

  const { parent, agent } = run.supplies.models;
  const limit = Math.min(await parent.inputLimit(run.signal), await agent.inputLimit(run.signal));
  const room = Math.min(limit * SHARE, MAX_TOKENS);
  const tokens_before = estimateTokens([summary, ...texts]);
  if (tokens_before <= room) return paragraphs(summary, ...texts);

  let keepFrom = texts.length;
  while (keepFrom > 1 && estimateTokens(texts.slice(keepFrom - 1)) <= room / 3) keepFrom--;
  const caller = parentOf(run);
  const text = await summarize(caller, [summary, ...texts.slice(0, keepFrom)], limit, 0);
  const through = turns[keepFrom - 1]?.run_id ?? stored?.through ?? '';
  memory.replace('', [{ through, text } satisfies Summary]);
  const history = paragraphs(section('summary', text), ...texts.slice(keepFrom));
  caller.emit('compaction', { step: 0, tokens_before, tokens_after: estimateTokens([history]) });
  return history;
}
