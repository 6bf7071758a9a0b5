// One server under load: many sessions at once across many tenants, each followed over a stream.
// Usage: node bench/load.ts [--tenants 20] [--sessions 200]. Exits 1 if an event is lost or a target is missed.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { parseArgs } from 'node:util';
import type { AnyEvent } from '../src/runtime/protocol/events.ts';
import { call, gate } from '../test/support/model-server.ts';
import { closeAll, plan } from '../test/support/runtime.ts';
import { scratch } from '../test/support/scratch.ts';
import { startServer } from '../test/support/server.ts';
import { median, report, timed } from './support/measure.ts';

const MAX_MB = 500;
const MAX_SECONDS = 300;
const AGENTS = ['first', 'second'];
const ANSWER = 'The change is made, and this says so at some length. '.repeat(8).trim();

const { values } = parseArgs({
  options: { tenants: { type: 'string', default: '20' }, sessions: { type: 'string', default: '200' } },
});
const [tenantCount, sessionCount] = [Number(values.tenants), Number(values.sessions)];

setTimeout(() => {
  console.error(
    `The load did not end in ${MAX_SECONDS} s. ${waiting} agents had asked for their last reply.`,
  );
  void closeAll().finally(() => process.exit(1));
}, MAX_SECONDS * 1000).unref();

// No agent gets its last reply until all have asked for it, so every session is in mid-run at one moment.
const everyone = gate();
let waiting = 0;
const server = await startServer(async ({ purpose, agent, results: [last] }) => {
  if (purpose === 'decide') return plan(...AGENTS.map((id) => ({ id, bundle: 'coder' })));
  if (purpose === 'synthesize') return { text: ANSWER, delayMs: 5 };
  const path = `src/${agent}.ts`;
  if (!last) return call('read_file', { path });
  assert.ok(last.ok, last.output);
  if (last.tool === 'read_file') return call('edit_file', { path, old_text: 'v7 = 7', new_text: 'v7 = 8' });
  if (++waiting === sessionCount * AGENTS.length) everyone.release();
  await everyone.hold;
  return { text: ANSWER, delayMs: 5 };
});

const source = Array.from({ length: 100 }, (_, line) => `export const v${line} = ${line};\n`).join('');
const names = [...AGENTS, ...Array.from({ length: 48 }, (_, file) => `other${file}`)];
const tenants = [];
for (let index = 0; index < tenantCount; index++) {
  const roots = [scratch(Object.fromEntries(names.map((name) => [`src/${name}.ts`, source])))];
  tenants.push(await server.tenant(`t${index}`, { roots }));
}

/** Linux keeps the true peak. Elsewhere it is the largest of these samples. */
function residentMb(): number {
  const pid = String(server.cli.child.pid);
  if (process.platform !== 'linux') return Number(execFileSync('ps', ['-o', 'rss=', '-p', pid])) / 1024;
  return Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, 'utf8'))?.[1]) / 1024;
}
const idleMb = residentMb();
let peakMb = idleMb;
const sampler = setInterval(() => (peakMb = Math.max(peakMb, residentMb())), 250);

const delays: number[] = [];
let [storedCount, streamedCount] = [0, 0];

/** A reader that `resumes` hangs up in mid-run, and goes on from its last event. */
async function follow(tenant: (typeof tenants)[number], resumes: boolean): Promise<void> {
  const session_id = await tenant.session();
  await tenant.call('send_message', { session_id, text: 'Change the value in both files.' });
  const seen: AnyEvent[] = [];
  const stored = (): AnyEvent[] => seen.filter(({ seq }) => seq);
  const onItem = (events: AnyEvent[]): void => {
    seen.push(...events);
    delays.push(...events.map(({ ts }) => Date.now() - ts * 1000));
  };
  if (resumes) {
    const leave = new AbortController();
    const untilResult = (events: AnyEvent[]): void => {
      onItem(events);
      if (events.some(({ kind }) => kind === 'tool_result')) leave.abort();
    };
    await tenant.call(
      'stream',
      { session_id, until_idle: true },
      { onItem: untilResult, signal: leave.signal },
    );
    // A new stream gives a reply that is under way from its start.
    seen.splice(0, Infinity, ...stored());
  }
  await tenant.call('stream', { session_id, after: stored().at(-1)?.seq, until_idle: true }, { onItem });

  const { events } = await tenant.call('events', { session_id });
  assert.deepEqual(stored(), events);
  assert.ok(events.every(({ seq }, index) => seq === index + 1));
  assert.equal(events.at(-1).payload.outcome, 'ok');
  assert.deepEqual(
    events.filter(({ kind }) => kind === 'model_retry'),
    [],
  );
  for (const id of [...AGENTS, 'parent']) {
    const pieces = seen.flatMap((event) =>
      event.kind === 'text_delta' && event.agent_id === id ? event.payload.text : [],
    );
    assert.equal(pieces.join(''), ANSWER);
  }
  assert.equal((await tenant.call('get_session', { session_id })).pending, AGENTS.length);
  storedCount += events.length;
  streamedCount += seen.length - events.length;
}

try {
  console.log(`${sessionCount} sessions at once across ${tenantCount} tenants, ${AGENTS.length} agents each`);
  const ms = await timed(() =>
    Promise.all(
      Array.from({ length: sessionCount }, (_, index) =>
        follow(tenants[index % tenantCount], index >= sessionCount / 2),
      ),
    ),
  );
  peakMb = Math.max(peakMb, residentMb());
  console.log(`  ${storedCount} stored and ${streamedCount} streamed events: none lost, none out of order`);
  report('All runs', ms);
  report('From an event to its reader, median', median(delays));
  const verdict = peakMb < MAX_MB ? 'met' : 'MISSED';
  console.log(
    `  The server's peak memory: ${peakMb.toFixed(0)} MB, from ${idleMb.toFixed(0)} MB  (under ${MAX_MB} MB: ${verdict})`,
  );
  if (peakMb >= MAX_MB) process.exitCode = 1;
} finally {
  clearInterval(sampler);
  await closeAll();
}
