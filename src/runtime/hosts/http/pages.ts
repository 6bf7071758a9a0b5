import fs from 'node:fs';
import path from 'node:path';
import type { Hono } from 'hono';
import type { Bindings } from './app.ts';

const TYPES: Record<string, string> = {
  js: 'text/javascript; charset=utf-8',
  css: 'text/css; charset=utf-8',
  ttf: 'font/ttf',
};
const ASSET = /^(?:(?:console|playground)\.(?:js|css)|codicon-\w+\.ttf)$/;
const ICON = `<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16'><path d='M3 13C2 6 6 2 14 2c0 8-4 12-11 11z' fill='%232ea043'/></svg>`;

const POLICY = [
  "default-src 'none'",
  ...['script', 'style', 'font', 'connect'].map((kind) => `${kind}-src 'self'`),
  'img-src data:',
  ...['base-uri', 'form-action', 'frame-ancestors'].map((rule) => `${rule} 'none'`),
].join('; ');

// Addresses are relative, so that a proxy may put the server under a path.
const pageOf = (name: string): string => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>plnt ${name}</title>
<link rel="icon" href="data:image/svg+xml,${ICON}">
<link rel="stylesheet" href="assets/${name}.css">
<div id="root"></div>
<script src="assets/${name}.js"></script>
</html>
`;

/** Serves the named pages, and their files from `dist`. */
export function addPages(app: Hono<Bindings>, dist: string, names: readonly string[]): void {
  app.get('/', (c) => c.redirect('console'));
  for (const name of names) {
    app.get(`/${name}`, (c) =>
      c.html(pageOf(name), 200, { 'content-security-policy': POLICY, 'referrer-policy': 'no-referrer' }),
    );
    app.get(`/${name}/`, (c) => c.redirect(`../${name}`));
  }
  app.get('/assets/:name', async (c) => {
    const name = c.req.param('name');
    const file = path.join(dist, name);
    if (!ASSET.test(name) || !fs.existsSync(file)) return c.notFound();
    const { size, mtimeMs } = fs.statSync(file);
    const headers = {
      etag: `"${size}-${mtimeMs}"`,
      'cache-control': 'no-cache',
      'content-type': TYPES[path.extname(name).slice(1)] ?? '',
    };
    if (c.req.header('if-none-match') === headers.etag) return c.body(null, 304, headers);
    return c.body(await fs.promises.readFile(file), 200, headers);
  });
}
