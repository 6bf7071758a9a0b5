import * as vscode from 'vscode';

export interface TextFile {
  text: string;
  /** VS Code reloads an open document only when this has gone up. */
  mtime: number;
  writable?: boolean;
}

export interface TextFiles extends vscode.Disposable {
  announce: (uris: vscode.Uri[]) => void;
}

let lastStamp = 0;

/** The time, but never the same twice. */
export function stamp(): number {
  return (lastStamp = Math.max(lastStamp + 1, Date.now()));
}

/** A BOM keeps an editor that is set to another encoding from misreading the text. */
function encode(text: string): Buffer {
  const isDefault = vscode.workspace.getConfiguration('files').get('encoding') === 'utf8';
  return Buffer.from(isDefault ? text : `\ufeff${text}`);
}

/** Serves a scheme's documents from `read`. Without `write`, the whole scheme is read-only. */
export function registerTextFiles(
  scheme: string,
  read: (uri: vscode.Uri) => Promise<TextFile | undefined> | TextFile | undefined,
  write?: (uri: vscode.Uri, text: string) => Thenable<void>,
): TextFiles {
  const changed = new vscode.EventEmitter<vscode.FileChangeEvent[]>();
  const refuse = (uri: vscode.Uri): never => {
    throw vscode.FileSystemError.NoPermissions(uri);
  };
  const find = async (uri: vscode.Uri): Promise<TextFile> => {
    const file = await read(uri);
    if (!file) throw vscode.FileSystemError.FileNotFound(uri);
    return file;
  };
  const provider: vscode.FileSystemProvider = {
    onDidChangeFile: changed.event,
    watch: () => new vscode.Disposable(() => {}),
    stat: async (uri) => {
      const { text, mtime, writable } = await find(uri);
      const permissions = writable ? undefined : vscode.FilePermission.Readonly;
      return { type: vscode.FileType.File, ctime: 0, mtime, size: Buffer.byteLength(text), permissions };
    },
    readFile: async (uri) => encode((await find(uri)).text),
    writeFile: (uri, bytes) => (write ? write(uri, new TextDecoder().decode(bytes)) : refuse(uri)),
    readDirectory: () => [],
    createDirectory: () => {},
    delete: refuse,
    rename: refuse,
  };
  const isReadonly =
    !write && new vscode.MarkdownString('This is a proposal. Accept it, then edit the file itself.');
  const registration = vscode.workspace.registerFileSystemProvider(scheme, provider, {
    isCaseSensitive: true,
    isReadonly,
  });
  return {
    announce: (uris) => changed.fire(uris.map((uri) => ({ type: vscode.FileChangeType.Changed, uri }))),
    dispose: () => void registration.dispose(),
  };
}
