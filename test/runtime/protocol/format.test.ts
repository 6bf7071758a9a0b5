import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { formatSeconds, subjectOf } from '../../../src/runtime/protocol/format.ts';

describe('how things read', () => {
  it('finds a subject in whatever arguments a model wrote', () => {
    assert.equal(subjectOf({ argv: ['ls', 1, { toString: 1 }] }), 'ls 1 "{\\"toString\\":1}"');
    const args = fc.dictionary(fc.constantFrom('argv', 'path', 'pattern', 'toString'), fc.jsonValue());
    fc.assert(
      fc.property(args, (given) => typeof subjectOf(given) === 'string'),
      { seed: 1 },
    );
  });

  it('leaves the seconds off whole minutes', () => {
    assert.deepEqual([0.25, 59.4, 59.6, 61, 900].map(formatSeconds), ['0.3s', '59s', '1m', '1m 1s', '15m']);
  });
});
