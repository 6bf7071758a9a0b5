// Two editor runtimes and a CLI work on one home and one folder, while processes are killed, the disk fills up and
// the model fails. Then everything is checked. Linux only: `unshare` supplies a small disk and a process table.
// Usage: node test/soak/main.ts [--runs 500] [--seed 1]. The seed fixes the jobs and the faults, but not their timing.
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import Sqlite from 'better-sqlite3';
import { builtRoot, closeAll, forkRuntime, startWorld } from '../support/runtime.ts';
import { scratch, until } from '../support/scratch.ts';
import { FILES, makeJob, scriptOf, seeded } from './jobs.ts';
import { cliLane, editorLane } from './lanes.ts';
import { createLedger } from './ledger.ts';

const DISK_MB = 128;
const HUNG_MS = 120_000;

const { values } = parseArgs({
  options: {
    runs: { type: 'string', default: '500' },
    seed: { type: 'string', default: '1' },
    inside: { type: 'boolean' },
  },
});

if (!values.inside) {
  const disk = scratch();
  const own = ['--map-root-user', '--mount-proc', '--pid', '--kill-child'];
  // The shell stays as the first process, which reaps the orphans.
  const script = `mount -t tmpfs -o size=${DISK_MB}m disk "$TMPDIR" && "$@" --inside; exit $?`;
  const { status, error } = spawnSync('unshare', [...own, 'sh', '-c', script, 'sh', ...process.argv], {
    stdio: 'inherit',
    env: { ...process.env, TMPDIR: disk },
  });
  if (error) throw error;
  process.exit(status ?? 1);
}

const random = seeded(Number(values.seed));
const jobs = Array.from({ length: Number(values.runs) }, (_, number) => ({
  ...makeJob(random, number),
  followUp: random(2) && 1 + random(5),
  decision: ['apply', 'apply', 'reject', undefined][random(4)],
  fault: ['kill', 'kill', 'kill', 'kill deciding', 'kill deciding', 'fill', 'fill deciding', 'stop'][
    random(16)
  ],
  /** When it strikes, in thousandths of the time that such work last took. */
  moment: random(1000),
  spareKb: random(64),
}));

await builtRoot();
const world = await startWorld(scriptOf(jobs), { files: FILES, env: { PLNT_MODEL_IDLE_SECONDS: '2' } });
const ledger = createLedger(world.folder, FILES);
const deaths = [];
const died = (said) => deaths.push(said);
const editors = [editorLane(world, ledger, died), editorLane(world, ledger, died)];
const lanes = [...editors, cliLane(world, ledger, died, editors[0].create)];
const struck = {};
const refusals = new Map();
const idle = [];

let filling;
function fillDisk({ spareKb }) {
  return (filling ??= (async () => {
    const ballast = path.join(os.tmpdir(), 'ballast');
    assert.throws(() => fs.writeFileSync(ballast, Buffer.alloc(DISK_MB * 2 ** 20)), { code: 'ENOSPC' });
    fs.truncateSync(ballast, fs.statSync(ballast).size - spareKb * 1024);
    await sleep(300);
    fs.rmSync(ballast);
    filling = undefined;
  })());
}

async function work(lane) {
  const took = { running: 300, deciding: 10 };
  async function underFault(job, phase, session_id, action) {
    const [kind, when = 'running'] = job.fault?.split(' ') ?? [];
    const strike = {
      kill: lane.kill,
      stop: () => lane.stop(session_id).catch(() => {}),
      fill: () => fillDisk(job),
    }[when === phase && kind];
    const start = Date.now();
    const striking = strike && sleep((took[phase] * job.moment) / 1000).then(strike);
    if (strike) struck[job.fault] = (struck[job.fault] ?? 0) + 1;
    const hung = setTimeout(() => assert.fail(`${job.text} hangs while ${phase} in ${session_id}`), HUNG_MS);
    const result = await action().catch(
      ({ message }) => void refusals.set(message, (refusals.get(message) ?? 0) + 1),
    );
    clearTimeout(hung);
    if (!strike) took[phase] = Math.min(1500, Date.now() - start);
    await striking;
    return result;
  }

  for (let job; (job = queue.shift());) {
    // A follow-up often goes to a session that another process began.
    const session_id =
      (job.followUp && idle.splice(-job.followUp, 1)[0]) ||
      (await until(() => lane.create().catch(() => {})));
    ledger.expect(session_id, job.marks);
    await underFault(job, 'running', session_id, () => lane.run(session_id, job.text));
    if (job.decision) {
      const decide = () =>
        underFault(job, 'deciding', session_id, () => lane.decide(session_id, job.decision));
      await ledger.decided(session_id, job.decision === 'apply' ? 'real' : 'gone', decide);
    }
    idle.push(session_id);
  }
}

const queue = [...jobs];
await Promise.all(lanes.map(work));
for (const lane of lanes) await lane.close();

const isLeft = (pid) => Number(pid) > 1 && Number(pid) !== process.pid && !/esbuild/.test(commandOf(pid));
const commandOf = (pid) => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8');
await sleep(1000);
assert.deepEqual(
  fs.readdirSync('/proc').filter(isLeft).map(commandOf).filter(Boolean),
  [],
  'processes are left',
);
assert.deepEqual(deaths, [], 'a process died of its own accord');

const counts = await ledger.check((await forkRuntime(world)).call);
const db = new Sqlite(path.join(world.home, 'tenants/local/data.db'));
assert.deepEqual(
  [db.pragma('integrity_check'), db.pragma('foreign_key_check')],
  [[{ integrity_check: 'ok' }], []],
);
await closeAll();
console.log(
  JSON.stringify({ jobs: jobs.length, struck, ...counts, refusals: Object.fromEntries(refusals) }, null, 2),
);
process.exit(0);
