// The entry that VS Code calls inside the extension host. host.ts bundles it beside suite.cjs.
import fs from 'node:fs';
import path from 'node:path';
import { Mocha } from 'mocha';
import { skipReasonOf } from './needs.ts';

export async function run() {
  const results = [];
  const record = (test, outcome) => results.push({ title: test.fullTitle(), ...outcome });
  const mocha = new Mocha({ timeout: 60_000, reporter: function Silent() {} });
  mocha.addFile(path.join(__dirname, 'suite.cjs'));
  await new Promise((resolve) =>
    mocha
      .run(resolve)
      .on('pass', (test) => record(test))
      .on('pending', (test) => record(test, { skipped: skipReasonOf(test) }))
      .on('fail', (test, { message, stack }) => record(test, { error: { message, stack } })),
  );
  fs.writeFileSync(process.env.PLNT_TEST_REPORT, JSON.stringify(results));
}
