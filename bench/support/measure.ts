export const median = (samples: number[]): number => samples.toSorted((a, b) => a - b)[samples.length >> 1];

export async function timed(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

export interface Goal {
  /** In milliseconds. */
  limit?: number;
  /** Another time to compare with, its name, and the largest ratio that meets the target. */
  versus?: { ms: number; of: string; target?: number };
}

/** Prints a time, and says whether it meets its goal. One that doesn't makes the exit code 1. */
export function report(name: string, ms: number, { limit, versus }: Goal = {}): boolean {
  const met = ms <= (limit ?? Infinity) && (!versus?.target || ms <= versus.ms * versus.target);
  if (!met) process.exitCode = 1;
  const target = versus?.target ? `${versus.target}x` : limit && `${Math.round(limit)} ms`;
  const columns = [
    `${name.padEnd(44)}${ms.toFixed(ms < 10 ? 2 : 0).padStart(7)} ms`,
    versus && `${(ms / versus.ms).toFixed(2)}x ${versus.of}`,
    target && `(at most ${target}: ${met ? 'met' : 'MISSED'})`,
  ];
  console.log(`  ${columns.filter(Boolean).join('  ')}`);
  return met;
}
