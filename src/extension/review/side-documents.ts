import * as vscode from 'vscode';
import type { Sides } from '../../runtime/protocol/changes.ts';
import { inEditorLines } from '../../runtime/protocol/editor-lines.ts';
import { explain, PlntError } from '../../runtime/protocol/errors.ts';
import type { Runtime } from '../runtime.ts';
import type { ShownSession } from '../shown-session.ts';
import { registerTextFiles, stamp } from './text-files.ts';
import { type Address, addressOf, REVIEW_SCHEME } from './uris.ts';

interface Version {
  /** Null once nothing is pending in the file. */
  sides: Sides | null;
  /** A side keeps its time while its text stays the same, so that VS Code does not load it again. */
  mtimes: Record<Address['side'], number>;
}

interface Entry {
  latest: Promise<Version>;
  /** The last that has arrived. */
  settled?: Version;
  /** The file's row in the list of changes when the sides were fetched. */
  row: string | undefined;
}

/** Both sides of each pending file as read-only documents, which follow the agents' and the user's edits. */
export interface SideDocuments extends vscode.Disposable {
  fetch: (path: string) => Promise<Sides | null>;
  /** The sides that a document displays. Undefined while it is catching up with them. */
  displayed: (document: vscode.TextDocument) => Sides | undefined;
  onDidChange: vscode.Event<void>;
}

/** A document has one style of line ending, whatever the file has. */
const lines = (text: string | null): string => (text ?? '').replace(/\r\n?/g, '\n');

export function createSideDocuments(
  runtime: Runtime,
  shown: ShownSession,
  log: vscode.LogOutputChannel,
): SideDocuments {
  const changed = new vscode.EventEmitter<void>();
  const entries = new Map<string, Entry>();
  let owner: string | null = null;

  const rowOf = (path: string): string | undefined =>
    JSON.stringify(shown.changes.files.find((file) => file.path === path));
  const openUris = (path: string): vscode.Uri[] =>
    vscode.workspace.textDocuments.map(({ uri }) => uri).filter((uri) => addressOf(uri)?.path === path);

  async function request(path: string, old?: Version): Promise<Version> {
    let sides: Sides | null = null;
    try {
      if (shown.id && rowOf(path))
        sides = inEditorLines(await runtime.call('sides', { session_id: shown.id, path }));
    } catch (error) {
      if (!(error instanceof PlntError && error.code === 'not_found')) throw error;
    }
    const mtimeOf = (side: Address['side']): number =>
      old && old.sides?.[side] === sides?.[side] ? old.mtimes[side] : stamp();
    return { sides, mtimes: { before: mtimeOf('before'), after: mtimeOf('after') } };
  }

  function reload(path: string, old?: Entry): Entry {
    const latest = Promise.resolve(old?.latest.catch(() => undefined)).then((last) => {
      // A document may show this version while the next is on its way, and its keys must work meanwhile.
      if (last) entry.settled = last;
      return request(path, last);
    });
    const entry: Entry = { latest, settled: old?.settled, row: rowOf(path) };
    entries.set(path, entry);
    entry.latest.then(
      (version) => {
        entry.settled = version;
        changed.fire();
      },
      (error: unknown) => {
        if (entries.get(path) === entry) entries.delete(path);
        log.error(explain(error));
      },
    );
    return entry;
  }

  const versionOf = (path: string): Promise<Version> => (entries.get(path) ?? reload(path)).latest;

  const files = registerTextFiles(REVIEW_SCHEME, async (uri) => {
    const address = addressOf(uri);
    if (!address) return undefined;
    await shown.load();
    // A tab that has outlived its change reads as empty for the moment before it is closed.
    if (address.session_id !== shown.id) return { text: '', mtime: stamp() };
    const { sides, mtimes } = await versionOf(address.path);
    return { text: sides?.[address.side] ?? '', mtime: mtimes[address.side] };
  });

  function follow(touched: ReadonlySet<string>): void {
    if (owner !== shown.id) entries.clear();
    owner = shown.id;
    for (const [path, entry] of [...entries]) {
      if (!touched.has(path) && entry.row === rowOf(path)) continue;
      entries.delete(path);
      const uris = openUris(path);
      if (uris.length === 0) continue;
      reload(path, entry);
      files.announce(uris);
    }
  }

  /** A document is read some time before it counts as open, so `follow` may have passed over it in between. */
  function catchUp({ uri }: vscode.TextDocument): void {
    const address = addressOf(uri);
    if (address?.session_id !== shown.id) return;
    if (!entries.has(address.path)) reload(address.path);
    files.announce([uri]);
  }

  const registrations = vscode.Disposable.from(
    files,
    shown.onDidChange(follow),
    vscode.workspace.onDidOpenTextDocument(catchUp),
    vscode.workspace.onDidChangeTextDocument(({ document }) => addressOf(document.uri) && changed.fire()),
  );
  return {
    fetch: async (path) => (await versionOf(path)).sides,
    displayed: (document) => {
      const address = addressOf(document.uri);
      const sides = address?.session_id === shown.id ? entries.get(address.path)?.settled?.sides : undefined;
      return address && sides && lines(sides[address.side]) === lines(document.getText()) ? sides : undefined;
    },
    onDidChange: changed.event,
    dispose: () => void registrations.dispose(),
  };
}
