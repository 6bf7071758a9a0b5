import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import ts from 'typescript-eslint';

/** What each layer of the runtime may import, besides `protocol`. docs/architecture.md gives the reasons. */
const LAYERS = {
  protocol: [],
  models: [],
  workspace: [],
  sandbox: [],
  store: [],
  tools: ['workspace', 'sandbox'],
  agent: ['models', 'tools'],
  bundles: ['agent', 'tools'],
  parent: ['bundles', 'agent', 'models'],
  service: ['models', 'workspace', 'sandbox', 'store', 'tools', 'agent', 'bundles', 'parent'],
  hosts: ['service'],
};

const forbid = (files, patterns) => ({ files, rules: { 'no-restricted-imports': ['error', { patterns }] } });
const outOfLayer = (names) => ({
  regex: `^(\\.\\./)+(runtime/)?(${names.join('|')})/`,
  message: 'This import goes against the layers in docs/architecture.md.',
});
const others = (allowed) =>
  Object.keys(LAYERS).filter((name) => name !== 'protocol' && !allowed.includes(name));
const noVscode = { regex: '^vscode$', message: 'Only src/extension runs in the extension host.' };
const noNode = { regex: '^node:', message: 'This code also runs in a browser.' };

export default defineConfig(
  { ignores: ['dist', '.cache', '.vscode-test'] },
  js.configs.recommended,
  ts.configs.recommended,
  { rules: { 'no-undef': 'off', eqeqeq: 'error' } },
  {
    files: ['src/**/*.{ts,tsx}'],
    extends: [ts.configs.recommendedTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': [
        'error',
        { considerDefaultExhaustiveForUnions: true },
      ],
    },
  },
  {
    files: ['src/**/*.{ts,tsx}'],
    ignores: ['src/**/main.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        {
          selector: "ImportDeclaration[source.value='zod'] > ImportSpecifier[imported.name='z']",
          message: 'Write `import * as z`: it bundles to a fifth of the size.',
        },
      ],
      'no-restricted-properties': [
        'error',
        { object: 'process', property: 'env', message: 'Only entry points (main.ts) read the environment.' },
      ],
    },
  },
  Object.entries(LAYERS).map(([layer, allowed]) =>
    forbid(
      [`src/runtime/${layer}/**`],
      [outOfLayer([...others([layer, ...allowed]), 'extension', 'webview']), noVscode].concat(
        layer === 'protocol' ? [noNode] : [],
      ),
    ),
  ),
  forbid(['src/extension/**'], [outOfLayer([...others([]), 'webview'])]),
  forbid(['src/webview/**'], [outOfLayer([...others([]), 'extension']), noVscode, noNode]),
);
