// How long the private copy makes a run wait, beside `git worktree add` on the same folder.
// Usage: node bench/copy.ts [--files 10000,100000] [--rounds 3]. Exits 1 if a target is missed.
import fs from 'node:fs';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { startWorker } from '../src/runtime/workspace/copy/worker-client.ts';
import { commitAll, git, tenant, WORKER, writer } from '../test/runtime/workspace/copy/setup.ts';
import { put, scratch } from '../test/support/scratch.ts';
import { median, report } from './support/measure.ts';

const { values } = parseArgs({
  options: { files: { type: 'string', default: '10000,100000' }, rounds: { type: 'string', default: '3' } },
});

const IGNORED = `node_modules/ dist/ build/ out/ coverage/ .cache/ .next/ .turbo/ tmp/ .idea/ /logs /target .env .env.*
  *.log *.tmp *.swp *.pid *.tgz *.lcov *.tsbuildinfo *.py[cod] *.so *.o *~ npm-debug.log* report.[0-9]*.json
  docs/_build/ packages/*/lib/ **/generated/*.js .vscode/* !.vscode/settings.json`;

const pathOf = (n: number): string => `packages/p${Math.floor(n / 480)}/src/m${Math.floor(n / 12)}/f${n}.ts`;

/** Source files of 0.3 to 6 KB, twelve to a folder, in a packed repository. */
function makeProject(files: number): string {
  const root = scratch({ '.gitignore': IGNORED.split(/\s+/).join('\n') });
  let seed = 1;
  const random = (): number => (seed = (seed * 48271) % 2147483647);
  for (let n = 0; n < files; n++) {
    const lines = Array.from(
      { length: 8 + (random() % 150) },
      (_, k) => `export const value${k} = ${random()};\n`,
    );
    put(root, { [pathOf(n)]: lines.join('') });
  }
  // With a pack as the only place for large files, nothing is written loose first.
  git(root, 'init', '-q');
  git(root, 'config', 'gc.auto', '0');
  git(root, '-c', 'core.bigFileThreshold=1', 'add', '-A');
  git(commitAll(root), 'repack', '-dq');
  put(root, { '.env': 'KEY=dummy\n', 'dist/index.js': '' });
  return root;
}

type Home = ReturnType<typeof tenant>;
type Samples = Record<string, number[]>;

const add = (samples: Samples, name: string, ms: number): number => (samples[name] ??= []).push(ms);

/** From the message's arrival until a command could start, and from its end until its changes are recorded. */
async function firstCommand(
  home: Home,
  root: string,
  session: string,
  newThread = false,
): Promise<{ ready: number; walk: number }> {
  // Holding the spare thread makes the copy start one, as it must in a new process.
  const holder = newThread ? startWorker(WORKER, () => {}) : undefined;
  await holder?.call('empty', scratch());
  const start = performance.now();
  const run = await home.message(root, { session });
  const { result: ready } = await run.copy.command(writer(), async ({ dir }) => {
    const now = performance.now();
    put(dir, { [pathOf(0)]: `// ${now}\n`, 'dist/built.js': '' });
    return now;
  });
  const walk = performance.now() - ready;
  await holder?.end();
  await run.close();
  return { ready: ready - start, walk };
}

/** Opening the copy, the outline for the prompt and one read, timed apart. */
async function firstSteps(home: Home, root: string, samples: Samples, n: number): Promise<void> {
  const start = performance.now();
  const run = await home.message(root, { session: `reader-${n}` });
  await run.read(pathOf(100));
  add(samples, 'first read', performance.now() - start);
  const steps = {
    outline: () => run.copy.outline(),
    'next read': () => run.read(pathOf(101)),
    write: () => run.write(pathOf(101), 'export {};\n'),
  };
  for (const [name, step] of Object.entries(steps)) {
    const from = performance.now();
    await step();
    add(samples, name, performance.now() - from);
  }
  await run.close();
}

const small = makeProject(200);
for (const files of values.files.split(',').map(Number)) {
  const root = makeProject(files);
  const samples: Samples = {};
  // Nothing is deleted until the end: ext4 is slow to reuse inodes that were just freed, and would punish whoever ran next.
  const made = [root];
  for (let round = 0; round < Number(values.rounds); round++) {
    const [worktree, home] = [scratch(), tenant()];
    made.push(worktree, home.plntHome);
    home.owner.id();
    const contenders = [
      async (): Promise<void> => {
        const start = performance.now();
        git(root, 'worktree', 'add', '-q', '--detach', worktree);
        add(samples, 'git', performance.now() - start);
      },
      async (): Promise<void> =>
        void add(samples, 'cold', (await firstCommand(home, root, 'first', true)).ready),
    ];
    for (const contender of round % 2 ? contenders.reverse() : contenders) await contender();
    for (const [name, session] of [
      ['next message', 'first'],
      ['next session', 'second'],
      ['new process', 'second'],
    ]) {
      for (let n = 1; n <= 10; n++) fs.appendFileSync(path.join(root, pathOf(n * 13)), '// edited\n');
      const { ready, walk } = await firstCommand(home, root, session, name === 'new process');
      add(samples, name, ready);
      add(samples, 'walk', walk);
    }
  }
  const [inSmall, home]: [Samples, Home] = [{}, tenant()];
  for (let n = 0; n < 100; n++) {
    await firstSteps(home, small, inSmall, 2 * n);
    await firstSteps(home, root, samples, 2 * n + 1);
  }

  console.log(`${files} files, medians of ${values.rounds} rounds`);
  const worktree = { ms: median(samples.git), of: 'git worktree add' };
  report('git worktree add', worktree.ms);
  report('first command, cold', median(samples.cold), { versus: { ...worktree, target: 2 } });
  for (const name of ['next message', 'next session', 'new process'])
    report(`first command, ${name}`, median(samples[name]), { versus: { ...worktree, target: 0.5 } });
  report('stat walk after a command', median(samples.walk), { versus: worktree });
  for (const name of ['first read', 'outline', 'next read', 'write']) {
    const target = name === 'first read' ? 2 : undefined;
    report(name, median(samples[name]), {
      versus: { ms: median(inSmall[name]), of: 'a 200-file folder', target },
    });
  }
  for (const folder of made) fs.rmSync(folder, { recursive: true });
}
