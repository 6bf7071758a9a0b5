/** Built as dist/tool-hooks.cjs. Module hooks that let a bundle's tools be TypeScript, with nothing installed. */
import fs from 'node:fs';
import type { InitializeHook, LoadHook, ResolveHook } from 'node:module';
import { fileURLToPath } from 'node:url';

export interface HookData {
  /** The bundle's folder, as a URL that ends in a slash. */
  root: string;
  /** The source of each module that plnt provides. */
  provided: Record<string, string>;
}

let data: HookData;

const isOwn = (url = ''): boolean =>
  url.startsWith(data.root) && !url.slice(data.root.length).includes('node_modules/');

export const initialize: InitializeHook<HookData> = (given) => void (data = given);

export const resolve: ResolveHook = (specifier, context, next) => {
  if (isOwn(context.parentURL) && Object.hasOwn(data.provided, specifier)) {
    return { url: `plnt:${specifier}`, shortCircuit: true };
  }
  if (!isOwn(context.parentURL) || !specifier.startsWith('.')) return next(specifier, context);
  // TypeScript lets an import leave out the extension, or say .js for .ts.
  const endings = ['', '.ts', '.js', '/index.ts', '/index.js'];
  const found = [...endings.map((ending) => specifier + ending), specifier.replace(/js$/, 'ts')].find(
    (name) => fs.statSync(new URL(name, context.parentURL), { throwIfNoEntry: false })?.isFile(),
  );
  return next(found ?? specifier, context);
};

export const load: LoadHook = async (url, context, next) => {
  const module = (source: string | undefined): ReturnType<LoadHook> => ({
    format: 'module',
    source,
    shortCircuit: true,
  });
  if (url.startsWith('plnt:')) return module(data.provided[url.slice('plnt:'.length)]);
  if (!isOwn(url) || !/\.(m?[jt]s|json)$/i.test(url)) return next(url, context);
  const text = new TextDecoder().decode(fs.readFileSync(fileURLToPath(url)));
  if (/\.json$/i.test(url)) return module(`export default JSON.parse(${JSON.stringify(text)});`);
  const { transform } = await import('sucrase');
  try {
    // It keeps every line in its place. JavaScript goes through it too, since Node names no line for bad syntax.
    const { code } = transform(text, {
      transforms: /ts$/i.test(url) ? ['typescript'] : [],
      disableESTransforms: true,
    });
    return module(code);
  } catch (error) {
    const { message, loc } = error as SyntaxError & { loc?: { line: number } };
    const fault = new SyntaxError(message.replace(/ \(\d+:\d+\)$/, ''));
    throw Object.assign(fault, { stack: `    at ${url}:${loc?.line ?? 1}:1` });
  }
};
