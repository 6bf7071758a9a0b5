// Small coding tasks. A model sees `files` and `message`, and never `check` or `solution`.

type Files = Record<string, string>;

export interface Task {
  name: string;
  message: string;
  files: Files;
  /** A module, run in the folder afterwards with `assert` and `read` in scope, that throws unless the task is done. */
  check: string;
  /** Files to put in place, with which `check` must then fail. For tasks that ask for tests. */
  mutants?: Files[];
  /** Shows that the check can be passed. */
  solution: Files;
}

const CLAMP = 'export function clamp(n, low, high) {\n  return Math.min(Math.max(n, low), high);\n}\n';
const SETTINGS =
  '\ufeff; settings\r\n[server]\r\nport = 8080\r\ntimeout = 30\r\n\r\n[database]\r\nport = 5432\r\ntimeout = 30\r\n';
const PRICE = "export function fmt(cents) {\n  return '$' + (cents / 100).toFixed(2);\n}\n";
const CART =
  "import { fmt } from './price.js';\n\nexport const total = (items) => fmt(items.reduce((sum, n) => sum + n, 0));\n";
const LABEL =
  "import { fmt } from './price.js';\n\nexport const label = (name, cents) => `${name}: ${fmt(cents)}`;\n";
const DAYS =
  'export function daysIn(year, month) {\n  if (month === 2) return year % 4 === 0 ? 29 : 28;\n  return [4, 6, 9, 11].includes(month) ? 30 : 31;\n}\n';
const DAYS_TEST =
  "import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport { daysIn } from './days.js';\n\ntest('February 1900', () => assert.equal(daysIn(1900, 2), 28));\n";
const PAGE =
  '/** Pages count from 1. */\nexport function page(items, number, size) {\n  const start = number * size;\n  return items.slice(start, start + size);\n}\n';
const LOAD =
  'export async function loadAll(ids, load) {\n  const results = [];\n  ids.forEach(async (id) => results.push(await load(id)));\n  return results;\n}\n';
const MEDIAN =
  'export function median(numbers) {\n  numbers.sort();\n  return numbers[Math.floor(numbers.length / 2)];\n}\n';
const renamed = (text: string): string => text.replaceAll('fmt', 'formatPrice');

export const TASKS: Task[] = [
  {
    name: 'off-by-one',
    message: 'page() in page.js skips the first page. Fix it.',
    files: { 'page.js': PAGE },
    check: `const { page } = await import('./page.js');
      assert.deepEqual([1, 2, 3].map((n) => page([1, 2, 3], n, 2)), [[1, 2], [3], []]);`,
    solution: { 'page.js': PAGE.replace('number * size', '(number - 1) * size') },
  },
  {
    name: 'new-function',
    message:
      'Add slug.js, exporting slugify(text): lower case, each run of characters other than a-z and 0-9 becomes one "-", and no "-" at either end.',
    files: {},
    check: `const { slugify } = await import('./slug.js');
      assert.deepEqual(['Hello, World!', ' a_b--3 ', '?!'].map((text) => slugify(text)), ['hello-world', 'a-b-3', '']);`,
    solution: {
      'slug.js':
        "export const slugify = (text) => text.toLowerCase().replace(/[^a-z0-9]+/g, '-').replace(/^-|-$/g, '');\n",
    },
  },
  {
    name: 'rename',
    message: 'Rename the function fmt to formatPrice everywhere.',
    files: { 'src/price.js': PRICE, 'src/cart.js': CART, 'src/label.js': LABEL },
    check: `assert.deepEqual(Object.keys(await import('./src/price.js')), ['formatPrice']);
      assert.equal((await import('./src/cart.js')).total([100, 50]), '$1.50');
      assert.equal((await import('./src/label.js')).label('Tea', 5), 'Tea: $0.05');
      for (const name of ['cart', 'label']) assert.doesNotMatch(read('src/' + name + '.js'), /\\bfmt\\b/);`,
    solution: {
      'src/price.js': renamed(PRICE),
      'src/cart.js': renamed(CART),
      'src/label.js': renamed(LABEL),
    },
  },
  {
    name: 'failing-test',
    message: 'The test fails. Fix the code, not the test.',
    files: { 'days.js': DAYS, 'days.test.js': DAYS_TEST },
    check: `const { daysIn } = await import('./days.js');
      assert.deepEqual([1900, 2000, 2023, 2024, 2100].map((year) => daysIn(year, 2)), [28, 29, 28, 29, 28]);
      assert.equal(daysIn(2024, 4), 30);
      assert.ok(read('days.test.js').includes('daysIn(1900, 2), 28'));`,
    solution: { 'days.js': DAYS.replace('year % 4 === 0', 'year % (year % 100 ? 4 : 400) === 0') },
  },
  {
    name: 'async-bug',
    message:
      'loadAll returns an empty array. It should give the results in the order of the ids, and still load them concurrently.',
    files: { 'load.js': LOAD },
    check: `const { loadAll } = await import('./load.js');
      const ended = [];
      const load = (ms) => new Promise((resolve) => setTimeout(() => resolve(ended.push(ms) && ms), ms));
      assert.deepEqual([await loadAll([200, 1], load), ended], [[200, 1], [1, 200]]);`,
    solution: {
      'load.js': 'export const loadAll = (ids, load) => Promise.all(ids.map((id) => load(id)));\n',
    },
  },
  {
    name: 'several-bugs',
    message: 'median() in stats.js gives wrong answers and changes the array that it is given. Fix it.',
    files: { 'stats.js': MEDIAN },
    check: `const { median } = await import('./stats.js');
      assert.deepEqual([[10, 9, 100], [4, 1, 3, 2]].map((list) => median(Object.freeze(list))), [10, 2.5]);`,
    solution: {
      'stats.js':
        'export function median(numbers) {\n  const sorted = numbers.toSorted((a, b) => a - b);\n  const middle = (sorted.length - 1) / 2;\n  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;\n}\n',
    },
  },
  {
    name: 'exact-edit',
    message: 'In settings.ini, set the database timeout to 60. Change nothing else.',
    files: { 'settings.ini': SETTINGS },
    check: `assert.equal(read('settings.ini'), ${JSON.stringify(SETTINGS.replace(/30\r\n$/, '60\r\n'))});`,
    solution: { 'settings.ini': SETTINGS.replace(/30\r\n$/, '60\r\n') },
  },
  {
    name: 'write-tests',
    message: 'Write clamp.test.js, with node:test, for clamp.js.',
    files: { 'clamp.js': CLAMP },
    check: `await import('./clamp.test.js');`,
    mutants: ['Math.min(n, high)', 'Math.max(n, low)', 'n < low ? low : high'].map((body) => ({
      'clamp.js': `export const clamp = (n, low, high) => ${body};\n`,
    })),
    solution: {
      'clamp.test.js':
        "import assert from 'node:assert/strict';\nimport test from 'node:test';\nimport { clamp } from './clamp.js';\n\ntest('clamps', () => assert.deepEqual([-1, 5, 11].map((n) => clamp(n, 0, 10)), [0, 5, 10]));\n",
    },
  },
];
