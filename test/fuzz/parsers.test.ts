import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { parseGlob } from '../../src/runtime/tools/glob.ts';
import { parseIndex } from '../../src/runtime/workspace/copy/git-index.ts';
import { scratch } from '../support/scratch.ts';
import { PARSERS } from './parsers.ts';

const SETTINGS = {
  seed: Number(process.env.PLNT_FUZZ_SEED ?? 1),
  numRuns: Number(process.env.PLNT_FUZZ_RUNS ?? 1000),
};

describe('a parser, given damaged input', function () {
  this.timeout(SETTINGS.numRuns * 60);

  for (const { name, samples, words, check } of PARSERS) {
    it(`gives a sound result or a clear refusal for ${name}`, async () => {
      const damage = fc.tuple(fc.nat(300), fc.nat(6), fc.array(fc.constantFrom(...words), { maxLength: 4 }));
      const splice = (text, [at, length, added]) => {
        const start = at % (text.length + 1);
        return text.slice(0, start) + added.join('') + text.slice(start + length);
      };
      const texts = fc
        .tuple(fc.constantFrom('', ...samples), fc.array(damage, { maxLength: 4 }))
        .map(([sample, edits]) => edits.reduce(splice, sample));
      await fc.assert(fc.asyncProperty(texts, check), SETTINGS);
    });
  }

  it('refuses a glob that is too long for a regular expression', () => {
    assert.throws(() => parseGlob('\t'.repeat(128_000)), /over 1000 characters/);
  });

  for (const version of [2, 4]) {
    it(`reads or passes over git's index, version ${version}`, () => {
      const cwd = scratch({ 'a.txt': '', 'src/b.txt': '', 'src/c.txt': '' });
      for (const args of [
        ['init', '-q'],
        ['add', '.'],
        ['update-index', `--index-version=${version}`],
      ])
        execFileSync('git', args, { cwd });
      const whole = fs.readFileSync(path.join(cwd, '.git/index'));
      const flips = fc.array(fc.tuple(fc.nat(whole.length - 1), fc.nat(255)), { maxLength: 4 });
      const property = fc.property(flips, fc.nat(whole.length * 3), (changes, length) => {
        const bytes = Buffer.from(whole);
        for (const [at, byte] of changes) bytes[at] = byte;
        const read = (index) => parseIndex((name) => (name === 'index' ? index : undefined), 20);
        const index = read(bytes.subarray(0, length));
        const again = read(index.rewrite(() => true).get('index'));
        assert.equal(again.tracks('src/b.txt'), index.tracks('src/b.txt'));
      });
      fc.assert(property, SETTINGS);
    });
  }
});
