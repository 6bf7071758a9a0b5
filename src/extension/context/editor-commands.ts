import path from 'node:path';
import * as vscode from 'vscode';
import type { Attachment } from '../../runtime/protocol/attachments.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { plural } from '../../runtime/protocol/format.ts';
import type { Owner } from '../drafts.ts';
import { folderOf, pathInside } from '../folders.ts';
import { registerCommands, reporting } from '../notices.ts';
import type { SidebarParts } from '../sidebar-actions.ts';
import type { Sidebar } from '../sidebar.ts';
import { chipAt, fileOf, selectionOf } from './chips.ts';
import { fixExcerpts, isProblem } from './excerpts.ts';

interface Fix {
  document: vscode.TextDocument;
  problems: readonly vscode.Diagnostic[];
}

const quickFixes: vscode.CodeActionProvider = {
  provideCodeActions(document, _range, { diagnostics }) {
    const problems = diagnostics.filter(isProblem);
    if (problems.length === 0 || !folderOf(document.uri)) return [];
    const action = new vscode.CodeAction('Fix with plnt', vscode.CodeActionKind.QuickFix);
    action.diagnostics = problems;
    action.command = { command: 'plnt.fix', title: action.title, arguments: [{ document, problems }] };
    return [action];
  },
};

/** From the palette: the problems on the cursor's line, else all of the file's. */
function fixAtCursor(editor: vscode.TextEditor | undefined): Fix {
  const all = editor ? vscode.languages.getDiagnostics(editor.document.uri).filter(isProblem) : [];
  if (!editor || all.length === 0)
    throw new PlntError(
      'invalid',
      'There is nothing to fix here.',
      'Open a file that has errors or warnings.',
    );
  const { line } = editor.selection.active;
  const here = all.filter(({ range }) => range.start.line <= line && line <= range.end.line);
  return { document: editor.document, problems: here.length ? here : all };
}

/** "Ask plnt" and "Fix with plnt". Nothing here starts the runtime before one is chosen. */
export function registerEditorCommands(parts: SidebarParts, sidebar: Sidebar): vscode.Disposable {
  const { shown, chat, drafts, active } = parts;

  /** The chat on show, unless it could not change this file: then an empty one is shown. */
  async function chatFor(file: string | undefined): Promise<Owner> {
    await shown.load();
    const { session, root } = shown;
    const uri = file === undefined ? undefined : vscode.Uri.file(file);
    const elsewhere = uri && folderOf(uri) && (!root || pathInside(root.fsPath, uri) === undefined);
    if (session?.scripted || elsewhere) await shown.show(null);
    return shown.session;
  }

  async function askAboutEditor(): Promise<void> {
    const editor = vscode.window.activeTextEditor ?? active.editor();
    if (!editor) return sidebar.reveal('chat');
    const { document } = editor;
    const file = fileOf(document);
    const whole: Attachment = {
      kind: 'text',
      label: path.posix.basename(document.uri.path) || 'Text',
      excerpts: [{ path: document.isUntitled ? undefined : document.uri.path, text: document.getText() }],
    };
    const attachment = editor.selection.isEmpty ? whole : selectionOf(editor);
    const owner = await chatFor(file);
    if (file && attachment === whole) await drafts.add(owner, [chipAt('file', file)]);
    else await drafts.attach(owner, [attachment]);
    await sidebar.reveal('chat');
  }

  async function askAboutFiles(uris: vscode.Uri[]): Promise<void> {
    const chips = await Promise.all(
      uris.map(async (uri) => {
        const { type } = await vscode.workspace.fs.stat(uri);
        return chipAt(type & vscode.FileType.Directory ? 'folder' : 'file', uri.fsPath);
      }),
    );
    await drafts.add(await chatFor(uris[0]?.fsPath), chips);
    await sidebar.reveal('chat');
  }

  async function fix({ document, problems }: Fix): Promise<void> {
    const { uri } = document;
    const [first] = problems;
    const name = vscode.workspace.asRelativePath(uri, false);
    const place = first && problems.length === 1 ? `${name}:${first.range.start.line + 1}` : name;
    const text = `Fix ${problems.length === 1 ? 'the problem' : plural(problems.length, 'problem')} in ${place}`;
    // A problem's words may quote its file, and only excerpts are screened for secrets.
    const label =
      first && problems.length === 1 && !chipAt('file', uri.fsPath).secret ? first.message : place;
    const attachments: Attachment[] = [
      { kind: 'problems', label, excerpts: fixExcerpts(document, problems) },
    ];
    const owner = await chatFor(uri.fsPath);
    await sidebar.reveal('chat');
    if (await chat.obstacle()) return sidebar.setDraft(text, attachments);
    const { bundle } = drafts.composing(owner).draft;
    await chat.ask(text, { attachments, bundle, folder: folderOf(uri) });
  }

  return vscode.Disposable.from(
    vscode.languages.registerCodeActionsProvider({ scheme: 'file' }, quickFixes, {
      providedCodeActionKinds: [vscode.CodeActionKind.QuickFix],
    }),
    // The explorer hands over what was clicked, and then all that is selected.
    vscode.commands.registerCommand(
      'plnt.menu.askAboutFiles',
      (clicked: vscode.Uri, selected?: vscode.Uri[]) =>
        reporting(() => askAboutFiles(selected?.length ? selected : [clicked])),
    ),
    registerCommands({
      askAboutEditor,
      'menu.askAboutEditor': askAboutEditor,
      fix: (given: Fix | undefined) => fix(given ?? fixAtCursor(active.editor())),
    }),
  );
}
