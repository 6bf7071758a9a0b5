import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createRequire } from 'node:module';
import path from 'node:path';
import { build } from 'esbuild';
import { skip } from '../../support/needs.ts';
import { scratch } from '../../support/scratch.ts';
import { machine, NODE, PATH } from './setup.ts';

describe('the macOS sandbox, as it is bundled', () => {
  let seatbelt;
  before(async function () {
    if (process.platform === 'win32') skip(this, 'This test needs a POSIX shell.');
    const outfile = path.join(scratch(), 'seatbelt.cjs');
    const entry = path.join(import.meta.dirname, '../../../src/runtime/sandbox/seatbelt.ts');
    await build({ entryPoints: [entry], outfile, bundle: true, platform: 'node', logLevel: 'error' });
    ({ seatbelt } = createRequire(import.meta.url)(outfile));
  });

  /** The words that the shell would start, without starting them. */
  function launch(command) {
    const user = machine({ files: { '.pyenv/version': '' } });
    const { argv, env } = seatbelt({ ...user.settings, home: user.home })({ ...user.place, ...command });
    const words = execFileSync('/bin/sh', ['-c', `printf '%s\\0' ${argv[2]}`], { encoding: 'utf8' }).split(
      '\0',
    );
    const profile = words[words.indexOf('/usr/bin/sandbox-exec') + 2];
    const rule = (start) =>
      profile
        .split(/^(?=\()/m)
        .filter((each) => each.startsWith(`${start}\n`))
        .join('');
    return { ...user, env, inner: words.at(-2), profile, rule };
  }

  it("passes the arguments on untouched, and sets the command's PATH and TMPDIR only inside", () => {
    const args = ["it's", '$HOME', 'a b', '!', ''];
    const script =
      'console.log(JSON.stringify([process.env.PATH, process.env.TMPDIR, ...process.argv.slice(1)]))';
    const { inner, env, place } = launch({ argv: [NODE, '-e', script, ...args] });
    assert.equal(env.PATH, '/usr/bin:/bin');
    const seen = JSON.parse(execFileSync('/bin/sh', ['-c', inner], { env: {}, encoding: 'utf8' }));
    assert.deepEqual(seen, [PATH, `${place.scratch}/tmp`, ...args]);
  });

  it('denies the home and the real folder, and allows the toolchains and the copy', () => {
    const { rule, home, folder, plntHome, dir } = launch({ argv: ['true'] });
    const has = (start, file) => rule(start).includes(`(subpath "${file}")`);
    for (const file of [home, folder, plntHome]) assert.ok(has('(deny file-read*', file), file);
    for (const file of [`${home}/.pyenv`, dir]) assert.ok(has('(allow file-read*', file), file);
    assert.deepEqual(
      [dir, folder, `${home}/.pyenv`].map((file) => has('(allow file-write*', file)),
      [true, false, false],
    );
  });

  it('opens the network only on request', () => {
    assert.ok(!launch({ argv: ['true'] }).profile.includes('(allow network*)'));
    assert.ok(launch({ argv: ['true'], network: true }).profile.includes('(allow network*)'));
  });
});
