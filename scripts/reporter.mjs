// Mocha's spec reporter, which also says why tests were skipped and ends with one line of totals.
import fs from 'node:fs';
import { reporters } from 'mocha';
import { skipReasonOf } from '../test/support/needs.ts';

const fileOf = (test) => (test ? (test.file ?? fileOf(test.parent)) : '');

export default class Reporter extends reporters.Spec {
  #skipped = new Map();
  /** Where to list the files that had a failure. */
  #record;

  constructor(runner, options) {
    super(runner, options);
    this.#record = options?.reporterOption?.failed;
    runner.on('pending', (test) => {
      const reason = skipReasonOf(test);
      this.#skipped.set(reason, (this.#skipped.get(reason) ?? 0) + 1);
    });
  }

  done(failures, finish) {
    const { passes, pending } = this.stats;
    const forbidden = process.env.PLNT_TEST_NO_SKIPS ? pending : 0;
    for (const [reason, count] of this.#skipped) console.log(`Skipped ${count}: ${reason}`);
    if (forbidden) console.log('PLNT_TEST_NO_SKIPS is set, so a skip fails the run.');
    console.log(`${passes} passed, ${failures} failed, ${pending} skipped`);
    const failed = forbidden ? [] : [...new Set(this.failures.map(fileOf))];
    if (this.#record) fs.writeFileSync(this.#record, JSON.stringify(failed));
    finish(failures + forbidden);
  }
}
