// Writes dist/. Pass --watch to keep rebuilding, and --dev for readable output.
import { mkdirSync, writeFileSync } from 'node:fs';
import * as esbuild from 'esbuild';

const watch = process.argv.includes('--watch');
const dev = watch || process.argv.includes('--dev');
const shared = { bundle: true, minify: !dev, sourcemap: dev, logLevel: 'warning', outdir: 'dist' };
const node = {
  ...shared,
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['vscode', 'better-sqlite3', '@vscode/ripgrep'],
};

const builds = [
  {
    ...node,
    entryPoints: {
      cli: 'src/runtime/hosts/cli/main.ts',
      runtime: 'src/runtime/hosts/ipc/main.ts',
      'copy-worker': 'src/runtime/workspace/copy/worker.ts',
    },
  },
  { ...node, entryPoints: { extension: 'src/extension/main.ts' }, outExtension: { '.js': '.cjs' } },
  {
    ...shared,
    entryPoints: { sidebar: 'src/webview/sidebar/main.tsx' },
    target: 'es2023',
    loader: { '.ttf': 'file' },
  },
];

mkdirSync('dist', { recursive: true });
// The sources are ES modules, but CommonJS starts faster.
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
await Promise.all(
  builds.map(async (options) => (watch ? (await esbuild.context(options)).watch() : esbuild.build(options))),
);
