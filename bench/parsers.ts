// A model that degenerates repeats one word for as long as it may. No parser may take long over that.
// Usage: node bench/parsers.ts. Exits 1 if the target is missed.
import { PARSERS } from '../test/fuzz/parsers.ts';
import { report, timed } from './support/measure.ts';

/** About the longest reply that a model can give. */
const LENGTH = 128_000;
const LIMIT_MS = 1000;

console.log(`The slowest of each parser's repetitions, up to ${LENGTH} characters`);
for (const { name, samples, words, check } of PARSERS) {
  const worst = { ms: 0, input: '' };
  for (const sample of ['', ...samples])
    for (const at of new Set(
      [0, 3, 12, sample.length >> 1, sample.length].map((n) => Math.min(n, sample.length)),
    ))
      for (const word of words)
        // Growing by steps, so that a bad case shows before it takes minutes.
        for (let length = LENGTH / 4 ** 6; length <= LENGTH && worst.ms < LIMIT_MS; length *= 4) {
          const ms = await timed(() =>
            check(sample.slice(0, at) + word.repeat(length / word.length) + sample.slice(at)),
          );
          if (ms > worst.ms)
            Object.assign(worst, {
              ms,
              input: `${JSON.stringify(word)} x ${length} at ${at} of ${JSON.stringify(sample.slice(0, 20))}`,
            });
        }
  if (!report(name, worst.ms, { limit: LIMIT_MS })) console.log(`    ${worst.input}`);
}
