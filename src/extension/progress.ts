import * as vscode from 'vscode';
import { withoutLinks } from './notices.ts';

/** Runs a slow call behind a notification. Undefined if the user cancels it. */
export async function withProgress<T>(
  title: string,
  run: (signal: AbortSignal) => Promise<T>,
): Promise<T | undefined> {
  const options = {
    title: withoutLinks(title),
    location: vscode.ProgressLocation.Notification,
    cancellable: true,
  };
  return vscode.window.withProgress(options, (_progress, token) => {
    const controller = new AbortController();
    return new Promise<T | undefined>((resolve, reject) => {
      token.onCancellationRequested(() => {
        resolve(undefined);
        controller.abort();
      });
      run(controller.signal).then(resolve, reject);
    });
  });
}
