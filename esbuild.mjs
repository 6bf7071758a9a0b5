// Writes dist/. Pass --watch to keep rebuilding, and --dev for readable output.
import fs from 'node:fs';
import path from 'node:path';
import * as esbuild from 'esbuild';
import { noticesFor } from './scripts/notices.mjs';

const root = import.meta.dirname;

/** See src/runtime/models/light-fetch.ts. Web streams and blobs are as slow to load, and as little needed. */
const lightFetch = {
  name: 'light-fetch',
  setup: (build) =>
    build.onLoad({ filter: /@anthropic-ai[\\/]sdk[\\/].*\.mjs$/ }, ({ path: file }) => {
      const own = JSON.stringify(path.join(root, 'src/runtime/models/light-fetch.ts'));
      const source = fs
        .readFileSync(file, 'utf8')
        .replace(/globalThis\.(ReadableStream|Blob) &&/g, 'false &&');
      return { contents: `import { Headers, FormData } from ${own};\n${source}` };
    }),
};

/** Each `import * as vscode` would copy the whole API as the extension loads. This makes them share one copy. */
const oneVscode = {
  name: 'one-vscode',
  setup(build) {
    const namespace = 'one-vscode';
    build.onResolve({ filter: /^vscode$/ }, (from) =>
      from.namespace === namespace ? { external: true } : { path: 'vscode', namespace },
    );
    build.onLoad({ filter: /./, namespace }, () => ({ contents: "export * from 'vscode';" }));
  },
};

/** Most commands need none of these modules of Node's, so each loads when one of its functions is first called. */
const lazyBuiltins = {
  name: 'lazy-builtins',
  setup(build) {
    const namespace = 'lazy';
    build.onResolve({ filter: /^node:(child_process|zlib)$/ }, ({ path: name, importer, namespace: from }) =>
      from !== namespace && /[\\/](src[\\/]runtime|commander)[\\/]/.test(importer)
        ? { path: name, namespace }
        : undefined,
    );
    build.onLoad({ filter: /./, namespace }, async ({ path: name }) => {
      const functions = Object.keys(await import(name)).filter((key) =>
        /^(spawn|exec|fork|deflate|inflate)/.test(key),
      );
      const forward = (key) => `export const ${key} = (...args) => require('${name}').${key}(...args);`;
      return { contents: functions.map(forward).join('\n') };
    });
  },
};

/** Large libraries that few commands use. Each is a file of its own, so that the others don't read it. */
const APART = {
  'ajv/dist/2020.js': 'lib-ajv.cjs',
  yaml: 'lib-yaml.cjs',
  'https-proxy-agent': 'lib-proxy.cjs',
  '@anthropic-ai/sandbox-runtime/dist/sandbox/macos-sandbox-utils.js': 'lib-seatbelt.cjs',
};
const librariesApart = {
  name: 'libraries-apart',
  setup: (build) =>
    build.onResolve({ filter: new RegExp(`^(${Object.keys(APART).join('|')})$`) }, ({ path: name }) => ({
      path: `./${APART[name]}`,
      external: true,
    })),
};

const node = {
  platform: 'node',
  format: 'cjs',
  target: 'node20',
  external: ['vscode', 'better-sqlite3', '@vscode/ripgrep'],
  // Its main file is UMD, whose imports a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
};
/** The runtime loads from a code cache, where `import()` is not to be had. */
const runtime = {
  ...node,
  supported: { 'dynamic-import': false },
  plugins: [lightFetch, lazyBuiltins, librariesApart],
};
const browser = { target: 'es2023', loader: { '.ttf': 'file' } };

/** The runtime's files in dist/, each with its entry point and what it runs on. */
export const RUNTIME_BUNDLES = {
  'cli-main.js': ['src/runtime/hosts/cli/main.ts', runtime],
  'runtime.js': ['src/runtime/hosts/ipc/main.ts', runtime],
  'copy-worker.js': ['src/runtime/workspace/copy/worker.ts', node],
  'mcp-client.cjs': ['src/runtime/tools/mcp/sdk.ts', node],
  'tool-host.cjs': ['src/runtime/tools/custom/node/main.ts', node],
  'tool-hooks.cjs': ['src/runtime/tools/custom/node/hooks.ts', node],
  ...Object.fromEntries(Object.entries(APART).map(([name, file]) => [file, [name, node]])),
};
const BUNDLES = {
  ...RUNTIME_BUNDLES,
  'extension.cjs': ['src/extension/main.ts', { ...node, plugins: [oneVscode] }],
  'sidebar.js': ['src/webview/sidebar/main.tsx', browser],
  'agents.js': ['src/webview/agents/main.tsx', browser],
  'console.js': ['src/webview/console/main.tsx', browser],
  'playground.js': ['src/webview/playground/main.tsx', browser],
};

/** A running editor or test may load the file at any moment, so it never sees half of one. */
function writeAtomically(file, contents, mode) {
  const draft = `${file}.${process.pid}.tmp`;
  fs.writeFileSync(draft, contents, { mode });
  fs.renameSync(draft, file);
}

const writeOutput = {
  name: 'write-output',
  setup: (build) =>
    build.onEnd(({ outputFiles = [] }) => {
      for (const file of outputFiles) writeAtomically(file.path, file.contents);
    }),
};

/**
 * Writes every bundle that compiles, or those in `only`, less those in `skip`. Returns the names of those that
 * failed, whose errors have been printed.
 */
export async function build({
  outdir = path.join(root, 'dist'),
  only,
  skip = [],
  dev = false,
  watch = false,
} = {}) {
  fs.mkdirSync(outdir, { recursive: true });
  // The sources are ES modules, but CommonJS starts faster.
  writeAtomically(path.join(outdir, 'package.json'), '{ "type": "commonjs" }\n');
  const launcher = fs.readFileSync(path.join(root, 'scripts/launcher.cjs'));
  writeAtomically(path.join(outdir, 'cli.js'), launcher, 0o755);
  const pythonHost = fs.readFileSync(path.join(root, 'src/runtime/tools/custom/tool-host.py'));
  writeAtomically(path.join(outdir, 'tool-host.py'), pythonHost);
  const names = (only ?? Object.keys(BUNDLES)).filter((name) => !skip.includes(name));
  const failed = [];
  const inputs = [];
  await Promise.all(
    names.map(async (name) => {
      const [entry, target] = BUNDLES[name];
      const options = {
        ...target,
        absWorkingDir: root,
        entryPoints: [entry],
        outfile: path.join(outdir, name),
        bundle: true,
        minify: !dev,
        sourcemap: dev,
        metafile: true,
        write: false,
        logLevel: 'warning',
        plugins: [...(target.plugins ?? []), writeOutput],
      };
      if (watch) return (await esbuild.context(options)).watch();
      await esbuild.build(options).then(
        ({ metafile }) => inputs.push(...Object.keys(metafile.inputs)),
        (error) => {
          if (!error.errors) throw error;
          failed.push(name);
        },
      );
    }),
  );
  if (!only && !watch) writeAtomically(path.join(outdir, 'THIRD-PARTY-NOTICES.txt'), noticesFor(inputs));
  return { failed };
}

const script = process.argv[1] ?? '';
if (fs.existsSync(script) && fs.realpathSync(script) === import.meta.filename) {
  const watch = process.argv.includes('--watch');
  const { failed } = await build({ watch, dev: watch || process.argv.includes('--dev') });
  if (failed.length) {
    console.error(`Could not build ${failed.join(', ')}.`);
    process.exitCode = 1;
  }
}
