import type { StoredEvent } from '../protocol/events.ts';
import type { RuntimeApi } from '../protocol/operations.ts';
import type { Sql } from './sqlite.ts';

type Report = RuntimeApi['usage']['output'];
type Slices = RuntimeApi['usage_over_time']['output'];

export interface UsageBook {
  /** `bundle` is `parent`, a slug or `role:<name>`. */
  book: (call: StoredEvent<'model_result'>, bundle: string) => void;
  report: (since: number) => Report;
  overTime: (range: RuntimeApi['usage_over_time']['input']) => Slices;
}

// One call at an unknown price makes the sum unknown.
const SUMS = `count(DISTINCT run_id) AS runs, count(*) AS model_calls, total(prompt_tokens) AS prompt_tokens,
  total(completion_tokens) AS completion_tokens, total(cached_tokens) AS cached_tokens,
  iif(count(cost_usd) = count(*), total(cost_usd), NULL) AS cost_usd FROM usage WHERE ts >= @since`;
const SLICE = '@since + CAST((ts - @since) / @seconds AS INTEGER) * @seconds';

export function openUsageBook(sql: Sql): UsageBook {
  return {
    book({ ts, session_id, run_id, payload }, bundle) {
      sql(
        `INSERT INTO usage VALUES (@ts, @session_id, @run_id, @bundle, @model,
          round(@prompt_tokens), round(@completion_tokens), round(@cached_tokens), @cost_usd)`,
      ).run({ ...payload, ts, session_id, run_id, bundle });
    },
    report(since) {
      const rows = sql<Report['by_bundle_model'][number]>(
        `SELECT bundle, model, ${SUMS} GROUP BY bundle, model`,
      );
      return { ...(sql(`SELECT ${SUMS}`).get({ since }) as Report), by_bundle_model: rows.all({ since }) };
    },
    overTime: (range) => ({
      usage: sql<Slices['usage'][number]>(
        `SELECT ${SLICE} AS ts, bundle, model, ${SUMS} GROUP BY 1, 2, 3`,
      ).all(range),
      runs: sql<Slices['runs'][number]>(
        `SELECT ${SLICE} AS ts, count(*) AS runs
          FROM (SELECT min(ts) AS ts FROM usage WHERE ts >= @since GROUP BY run_id) GROUP BY 1`,
      ).all(range),
    }),
  };
}
