import type { RuntimeApi } from '../../../runtime/protocol/operations.ts';

type Slices = RuntimeApi['usage_over_time']['output'];
type Row = Slices['usage'][number];

const [HOUR, DAY] = [3600, 86_400];
/** More than this many colours cannot be told apart. */
const MAX_SERIES = 6;

export const RANGES = {
  '24 hours': { count: 24, seconds: HOUR },
  '7 days': { count: 7, seconds: DAY },
  '30 days': { count: 30, seconds: DAY },
};

/** `count` slices of `seconds`, the first of which starts at `since`. */
export interface Period {
  since: number;
  seconds: number;
  count: number;
}

/** One slice of a chart. */
export interface Bar {
  label: string;
  /** By series. Null is an amount that is not known. */
  values: (number | null)[];
}

/** Whole local hours or days, of which the last is the present one. */
export function periodOf(range: keyof typeof RANGES, now = new Date()): Period {
  const { count, seconds } = RANGES[range];
  const end = new Date(now);
  end.setHours(seconds === DAY ? 24 : end.getHours() + 1, 0, 0, 0);
  return { since: end.getTime() / 1000 - count * seconds, seconds, count };
}

export const tokensOf = (row: Pick<Row, 'prompt_tokens' | 'completion_tokens'>): number =>
  row.prompt_tokens + row.completion_tokens;

export const sumOf = (values: readonly (number | null)[]): number =>
  values.reduce<number>((sum, value) => sum + (value ?? 0), 0);

function barsOf<T extends { ts: number }>(
  { since, seconds, count }: Period,
  rows: readonly T[],
  valuesOf: (rows: T[]) => Bar['values'],
): Bar[] {
  return Array.from({ length: count }, (_, index) => {
    const start = since + index * seconds;
    // A day is named by its noon, which a change of the clocks does not move to another date.
    const label =
      seconds === DAY
        ? new Date((start + DAY / 2) * 1000).toLocaleDateString([], { month: 'short', day: 'numeric' })
        : new Date(start * 1000).toLocaleTimeString([], { hour: 'numeric' });
    return { label, values: valuesOf(rows.filter(({ ts }) => ts >= start && ts < start + seconds)) };
  });
}

export interface Charts {
  /** The largest first. The smallest share the last one. */
  series: string[];
  tokens: Bar[];
  cost: Bar[];
  runs: Bar[];
}

export function chartsOf(period: Period, { usage, runs }: Slices, by: 'bundle' | 'model'): Charts {
  const totals = new Map<string, number>();
  for (const row of usage) totals.set(row[by], (totals.get(row[by]) ?? 0) + tokensOf(row));
  const names = [...totals].sort((a, b) => b[1] - a[1]).map(([name]) => name);
  const series =
    names.length > MAX_SERIES
      ? [...names.slice(0, MAX_SERIES - 1), `${names.length - MAX_SERIES + 1} others`]
      : names;
  const split = (rows: Row[]): Row[][] =>
    series.map((_, index) =>
      rows.filter((row) => Math.min(names.indexOf(row[by]), MAX_SERIES - 1) === index),
    );
  const costOf = (rows: Row[]): number | null =>
    rows.some(({ cost_usd }) => cost_usd === null) ? null : sumOf(rows.map(({ cost_usd }) => cost_usd));
  return {
    series,
    tokens: barsOf(period, usage, (rows) => split(rows).map((part) => sumOf(part.map(tokensOf)))),
    cost: barsOf(period, usage, (rows) => split(rows).map(costOf)),
    runs: barsOf(period, runs, (rows) => [sumOf(rows.map((row) => row.runs))]),
  };
}

/** A round top for an axis, whose half is round too. */
export function axisTop(largest: number, least: number): number {
  const value = Math.max(largest, least);
  const unit = 10 ** Math.floor(Math.log10(value));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= value) ?? 10);
}
