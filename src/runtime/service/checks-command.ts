/** Which command runs a project's tests, going by its files. */
import type { PrivateCopy } from '../workspace/private-copy.ts';
import { textOf } from '../workspace/text.ts';

interface Project {
  /** The files of the top three levels. */
  files: string[];
  has: (name: string) => boolean;
  /** Empty for a file that is missing or left out. */
  text: (name: string) => Promise<string>;
}

type Detector = (project: Project) => string | undefined | Promise<string | undefined>;

const MAX_LISTED = 5000;
const MAX_TESTS_READ = 20;
const ON_WINDOWS = process.platform === 'win32';
const PYTHON = ON_WINDOWS ? 'python' : 'python3';
const LOCK_FILES = { pnpm: ['pnpm-lock.yaml'], yarn: ['yarn.lock'], bun: ['bun.lock', 'bun.lockb'] };
const PYTHON_CONFIGS = /^(pyproject\.toml|setup\.cfg|tox\.ini|[\w.-]*requirements[\w.-]*\.txt)$/;

async function node({ has, text }: Project): Promise<string | undefined> {
  let manifest: { scripts?: { test?: unknown }; packageManager?: unknown } | null;
  try {
    manifest = JSON.parse((await text('package.json')) || 'null') as typeof manifest;
  } catch {
    // A change that breaks the manifest must fail the checks, and npm says best what is wrong with it.
    return 'npm test';
  }
  const script = manifest?.scripts?.test;
  if (typeof script !== 'string' || !script.trim() || script.includes('no test specified')) return undefined;
  const named = /^(npm|pnpm|yarn|bun)@/.exec(String(manifest?.packageManager))?.[1];
  const manager = named ?? Object.entries(LOCK_FILES).find(([, names]) => names.some(has))?.[0] ?? 'npm';
  // `bun test` is bun's own runner, and not the script.
  return manager === 'bun' ? 'bun run test' : `${manager} test`;
}

async function python({ files, has, text }: Project): Promise<string | undefined> {
  const pytest = `${PYTHON} -m pytest`;
  if (has('pytest.ini') || files.some((file) => /(^|\/)conftest\.py$/.test(file))) return pytest;
  for (const file of files)
    if (PYTHON_CONFIGS.test(file) && /\bpytest\b/.test(await text(file))) return pytest;
  if (has('manage.py')) return `${PYTHON} manage.py test`;
  const tests = files.filter((file) => /(^|\/)(test_\w+|\w+_test)\.py$/.test(file));
  if (tests.length === 0) return undefined;
  // unittest passes over what it does not find, so it is chosen only where it finds every test.
  const texts = await Promise.all(tests.slice(0, MAX_TESTS_READ).map(text));
  const plain = texts.every(
    (each) => /\bTestCase\b/.test(each) && !/^(async )?def test|\bpytest\b/m.test(each),
  );
  const folders = [...new Set(tests.map((file) => file.replace(/test_\w+\.py$/, '')))];
  if (!plain || folders.length > 1 || !/^([\w-]+\/)?$/.test(folders[0]!)) return pytest;
  const isFound = folders[0] === '' || has(`${folders[0]}__init__.py`);
  return `${PYTHON} -m unittest${isFound ? '' : ` discover -s ${folders[0]!.slice(0, -1)}`}`;
}

const byFile =
  (names: RegExp, command: string): Detector =>
  ({ files }) =>
    files.some((file) => names.test(file)) ? command : undefined;

const byTarget =
  (names: RegExp, runner: string): Detector =>
  async ({ files, text }) => {
    const rules = await text(files.find((file) => names.test(file)) ?? '');
    const target = ['test', 'check'].find((name) => new RegExp(`^${name} *:(?!=)`, 'm').test(rules));
    return target && `${runner} ${target}`;
  };

const wrapped = (name: string): string => `${ON_WINDOWS ? '.\\' : './'}${name} test`;

const DETECTORS: Detector[] = [
  node,
  byFile(/^deno\.jsonc?$/, 'deno test'),
  byFile(/^Cargo\.toml$/, 'cargo test'),
  byFile(/^go\.mod$/, 'go test ./...'),
  byFile(/^gradlew$/, wrapped('gradlew')),
  byFile(/^build\.gradle(\.kts)?$/, 'gradle test'),
  byFile(/^mvnw$/, wrapped('mvnw')),
  byFile(/^pom\.xml$/, 'mvn test'),
  byFile(/^[^/]+\.(slnx?|csproj|fsproj)$/, 'dotnet test'),
  byFile(/^mix\.exs$/, 'mix test'),
  byFile(/^Package\.swift$/, 'swift test'),
  byFile(/^\.rspec$/, 'bundle exec rspec'),
  byFile(/^phpunit\.xml(\.dist)?$/, 'vendor/bin/phpunit'),
  python,
  byTarget(/^(GNUm|M|m)akefile$/, 'make'),
  byTarget(/^\.?justfile$/i, 'just'),
];

export async function detectTestCommand(
  copy: Pick<PrivateCopy, 'list' | 'read'>,
): Promise<string | undefined> {
  const files = (await copy.list('.', 3, MAX_LISTED)).entries.filter((entry) => !entry.endsWith('/'));
  const bytesOf = async (name: string): Promise<Buffer | null> =>
    (await copy.read(name).catch(() => undefined))?.bytes ?? null;
  // An ignored lock file is not listed.
  for (const name of Object.values(LOCK_FILES).flat()) if (await bytesOf(name)) files.push(name);
  const text = async (name: string): Promise<string> =>
    textOf((await bytesOf(name)) ?? Buffer.alloc(0)) ?? '';
  const project = { files, text, has: (name: string) => files.includes(name) };
  for (const detect of DETECTORS) {
    const command = await detect(project);
    if (command) return command;
  }
  return undefined;
}
