import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';

/** The page may load plnt's own script, style sheet and font, and can reach nothing else. */
export function sidebarPage(webview: vscode.Webview, dist: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (name: string): string => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
  const policy = [
    "default-src 'none'",
    `script-src 'nonce-${nonce}'`,
    `style-src ${webview.cspSource}`,
    `font-src ${webview.cspSource}`,
    'img-src data:',
    "base-uri 'none'",
    "form-action 'none'",
  ];
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy.join('; ')}">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <title>plnt</title>
    <link rel="stylesheet" href="${asset('sidebar.css')}">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${asset('sidebar.js')}"></script>
  </body>
</html>`;
}
