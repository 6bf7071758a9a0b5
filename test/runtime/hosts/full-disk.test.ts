import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { promisify } from 'node:util';
import { skip } from '../../support/needs.ts';
import { builtRoot, closeAll, startWorld } from '../../support/runtime.ts';
import { scratch } from '../../support/scratch.ts';

const MOUNT = 'mount -t tmpfs -o size=4m disk "$0"';
/** Runs its arguments, fills the disk when it is sent a line, and prints a line once it has. */
const FILL_ON_CUE = `${MOUNT} || exit; "$@" & read cue; cat /dev/zero > "$0/ballast" 2> /dev/null; echo; wait $!`;
const inNamespace = (script, dir) => [
  '--map-root-user',
  '--mount',
  '--pid',
  '--kill-child',
  'sh',
  '-c',
  script,
  dir,
];

describe('a disk that fills up during a run', () => {
  afterEach(closeAll);

  it('ends the CLI with one error that names the place and the fix', async function () {
    const home = scratch();
    if (spawnSync('unshare', inNamespace(MOUNT, home)).status !== 0) skip(this, 'It needs a user namespace.');
    const fillThenAnswer = async () => {
      running.child.stdin.end('\n');
      await once(running.child.stdout, 'data');
      return 'Done.';
    };
    const world = await startWorld({ agents: { coder: [fillThenAnswer] } }, { home });
    const plnt = [process.execPath, path.join(await builtRoot(), 'dist', 'cli.js'), 'run', 'coder', 'go'];
    const running = promisify(execFile)('unshare', [...inNamespace(FILL_ON_CUE, home), ...plnt], {
      cwd: world.folder,
      env: world.env,
      timeout: 40_000,
      killSignal: 'SIGKILL',
    });
    const { code, stderr } = await running.catch((error) => error);
    assert.equal(code, 1, stderr);
    const errors = stderr.match(/^error: plnt cannot use .*data\.db\. The disk is full.*\nFree some room/gm);
    assert.equal(errors?.length, 1, stderr);
  });
});
