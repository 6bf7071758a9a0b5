import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { type Api, type Client, createPeer, type Message, type Peer } from '../runtime/protocol/rpc.ts';

type Nothing = Record<never, never>;

/** The page may load plnt's own script, style sheet and font, and can reach nothing else. */
function pageOf(webview: vscode.Webview, dist: vscode.Uri, name: string): string {
  const nonce = randomUUID();
  const asset = (type: string): string =>
    webview.asWebviewUri(vscode.Uri.joinPath(dist, `${name}.${type}`)).toString();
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
    <link rel="stylesheet" href="${asset('css')}">
  </head>
  <body>
    <div id="root"></div>
    <script nonce="${nonce}" src="${asset('js')}"></script>
  </body>
</html>`;
}

/** Loads `dist/<name>.js` and `.css` into a webview, and serves it `api`. Dispose of it when the view closes. */
export function attachWebview<T extends Api<T>>(
  webview: vscode.Webview,
  extensionUri: vscode.Uri,
  name: string,
  api: Client<T>,
): vscode.Disposable {
  const dist = vscode.Uri.joinPath(extensionUri, 'dist');
  let peer: Peer<Nothing> | undefined;
  const hangUp = (): void => peer?.close(new Error('The view was closed.'));
  const messages = webview.onDidReceiveMessage((message: Message) => {
    // A page numbers its calls from 1, so that call shows that the page was loaded anew.
    if (message.type === 'call' && message.id === 1) {
      hangUp();
      peer = createPeer<Nothing, T>((reply) => void webview.postMessage(reply), api);
    }
    peer?.receive(message);
  });
  webview.options = { enableScripts: true, localResourceRoots: [dist] };
  webview.html = pageOf(webview, dist, name);
  return vscode.Disposable.from(messages, { dispose: hangUp });
}
