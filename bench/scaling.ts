// Each tool and operation through each interface, at the usual size and ten times it.
// Usage: node bench/scaling.ts [--rounds 3] [--only editor]. Exits 1 if a target is missed.
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { rgPath } from '@vscode/ripgrep';
import { call } from '../test/support/model-server.ts';
import { closeAll } from '../test/support/runtime.ts';
import { put, scratch } from '../test/support/scratch.ts';
import { INTERFACES } from './support/interfaces.ts';
import { median, report, timed } from './support/measure.ts';

const { values } = parseArgs({
  options: { rounds: { type: 'string', default: '3' }, only: { type: 'string' } },
});

/** The usual size: files in the folder, lines in the file that is worked on, files changed and tool calls made. */
const USUAL = { files: 2000, lines: 1000, changed: 10, calls: 100 };
const SEARCH_CONSTANT_MS = 20;
/** Ten times the work may take ten times as long, and timings are noisy. Quadratic growth would be 100. */
const GROWTH = 15;

const text = (lines: number, tag: string): string =>
  Array.from({ length: lines }, (_, k) => `export const ${tag}_${k} = (x: number) => x * ${k};\n`).join('');
const pathOf = (n: number): string => `src/m${Math.floor(n / 400)}/p${Math.floor(n / 20)}/f${n}.ts`;

function makeFolder(scale: number): string {
  const folder = scratch({ '.gitignore': 'dist/\n*.log\n', 'big.ts': text(USUAL.lines * scale, 'big') });
  for (let n = 0; n < USUAL.files * scale; n++) put(folder, { [pathOf(n)]: text(60, `f${n}`) });
  return folder;
}

/** A tool's time is from the model's reply to the next request, so it holds all that plnt does in between. */
function stepsOf(scale: number, round: string): [name: string | undefined, reply: object][] {
  const [lines, changed] = [USUAL.lines * scale, USUAL.changed * scale];
  const edit = (file: string, old_text: string): object =>
    call('edit_file', { path: file, old_text, new_text: `${old_text} /* ${round} */` });
  const together = (length: number, each: (n: number) => object): object => ({
    calls: Array.from({ length }, (_, n) => each(n).calls[0]),
  });
  return [
    [undefined, call('read_file', { path: pathOf(0) })],
    ['list_files', call('list_files', { path: 'src' })],
    ['read_file', call('read_file', { path: 'big.ts', start: lines - 200 })],
    ['search', call('search', { pattern: 'f1234_5\\b' })],
    ['edit_file', edit('big.ts', `big_${lines / 2} =`)],
    ['write_file', call('write_file', { path: `new-${round}.ts`, content: text(lines, 'fresh') })],
    [undefined, call('execute', { argv: ['true'] })],
    ['execute, copy ready', call('execute', { argv: ['true', 'again'] })],
    [undefined, together(changed, (n) => edit(pathOf(n), `f${n}_30 =`))],
    ...Array.from({ length: 10 }, (_, k): [undefined, object] => [
      undefined,
      together((USUAL.calls * scale) / 10, (n) => call('read_file', { path: pathOf(k * 100 + n), end: 2 })),
    ]),
  ];
}

async function measure(
  open: (typeof INTERFACES)[string],
  folder: string,
  scale: number,
  name: string,
): Promise<Record<string, number>> {
  const samples: Record<string, number[]> = {};
  const add = (what: string, ms: number): number => (samples[what] ??= []).push(ms);
  let steps: ReturnType<typeof stepsOf> = [];
  let last: { what?: string; at: number };
  const script = ({ results }): unknown => {
    if (last.what) add(last.what, performance.now() - last.at);
    const failed = results.find(({ ok }) => !ok);
    if (failed) throw new Error(failed.output);
    const [what, reply] = steps.shift() ?? [undefined, { text: 'Done.' }];
    last = { what, at: performance.now() };
    return { ...reply, usage: { input: 100, output: 10 } };
  };
  const { ask, read } = await open(script, { folder });
  // The first round warms the process, the caches and the copy.
  for (let round = 0; round <= Number(values.rounds); round++) {
    if (round === 1) for (const list of Object.values(samples)) list.length = 0;
    steps = stepsOf(scale, `${name}${round}`);
    last = { what: 'message to first request', at: performance.now() };
    const session_id = await ask('Work.', { bundle: 'coder' });
    for (let n = 0; n < USUAL.changed * scale; n++)
      fs.appendFileSync(path.join(folder, pathOf(n)), '// mine\n');
    last = { what: 'follow-up, with refresh', at: performance.now() };
    await ask('Go on.', { bundle: 'coder', session_id });
    for (const what of ['transcript', 'patch', 'apply'] as const)
      add(what, await timed(() => read(what, session_id)));
    add('bare ripgrep', await timed(() => spawnSync(rgPath, ['-n', 'f1234_5\\b', '.'], { cwd: folder })));
  }
  await closeAll();
  return Object.fromEntries(Object.entries(samples).map(([what, list]) => [what, median(list)]));
}

const folders = [makeFolder(1), makeFolder(10)];
for (const [name, open] of Object.entries(INTERFACES).filter(([name]) => name === (values.only ?? name))) {
  const usual = await measure(open, folders[0], 1, name);
  const large = await measure(open, folders[1], 10, name);
  console.log(`${name}, at ten times the usual size, medians of ${values.rounds} rounds`);
  for (const what of Object.keys(usual).filter((each) => each !== 'bare ripgrep'))
    report(what, large[what], {
      versus: { ms: usual[what], of: `the usual ${usual[what].toFixed(1)} ms`, target: GROWTH },
    });
  for (const [size, { search, 'bare ripgrep': bare }] of Object.entries({ usual, large }))
    report(`search, ${size}`, search, {
      versus: { ms: bare, of: 'bare ripgrep' },
      limit: 1.5 * bare + SEARCH_CONSTANT_MS,
    });
}
