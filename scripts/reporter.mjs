// Mocha's spec reporter, which also says why tests were skipped and ends with one line of totals.
import { reporters } from 'mocha';
import { skipReasonOf } from '../test/support/needs.ts';

export default class Reporter extends reporters.Spec {
  #skipped = new Map();

  constructor(runner, options) {
    super(runner, options);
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
    finish(failures + forbidden);
  }
}
