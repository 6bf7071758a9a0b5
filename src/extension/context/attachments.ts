import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as vscode from 'vscode';
import { MAX_EXCERPT_LENGTH, nameOf } from '../../runtime/protocol/attachment-facts.ts';
import type { Attachment, Excerpt } from '../../runtime/protocol/attachments.ts';
import type { Chip } from '../../runtime/protocol/drafts.ts';
import type { Environment } from '../../runtime/protocol/editor.ts';
import { describeIssues, messageOf, PlntError } from '../../runtime/protocol/errors.ts';
import { clip } from '../../runtime/protocol/format.ts';
import { pathInside, realPathOf } from '../folders.ts';
import { chipAt } from './chips.ts';
import { problemExcerpts, problemsIn } from './excerpts.ts';
import { gitDiff } from './git-diff.ts';
import { symbolExcerpt } from './symbols.ts';

const MAX_EXCERPTS = 400;
/** Leaves room for the line that says what was cut. */
const ROOM = MAX_EXCERPT_LENGTH - 100;

/** Turns chips into attachments and back. Content is kept in files, so that a draft stays small. */
export interface Attachments {
  /** What a chip stands for now, as a session on `folder` takes it. */
  resolve: (chip: Chip, folder: string | null) => Promise<Attachment>;
  /** `folder` is what the attachment's paths are relative to. */
  keep: (attachment: Attachment, folder: string | null) => Promise<Chip>;
  /** Deletes what was kept for these chips. */
  drop: (chips: readonly Chip[]) => Promise<void>;
}

/** Makes paths relative to `folder` where they are in it, and cuts what the runtime would refuse. */
export function fitted(attachment: Attachment, folder: string | null): Attachment {
  const label = attachment.label.slice(0, 200).toWellFormed();
  if (!('excerpts' in attachment)) return { ...attachment, label };
  const excerpts = attachment.excerpts.slice(0, MAX_EXCERPTS).map(({ path: file, line, text }): Excerpt => {
    const inside = folder && file && path.isAbsolute(file) && pathInside(folder, vscode.Uri.file(file));
    return { path: inside || file, line, text: clip(text, ROOM) };
  });
  const more = attachment.excerpts.length - MAX_EXCERPTS;
  if (more > 0) excerpts.push({ text: `And ${more} more files.` });
  return { ...attachment, label, excerpts };
}

/** Agents can't reach what is outside their folder, so it goes as text. */
async function outside({ kind, label }: Chip, uri: vscode.Uri): Promise<Attachment> {
  const text =
    kind === 'folder'
      ? (await vscode.workspace.fs.readDirectory(uri)).map(([name]) => name).join('\n')
      : (await vscode.workspace.openTextDocument(uri)).getText();
  const excerpts = [{ path: realPathOf(uri.fsPath), text }];
  return { kind: 'text', label: `${label} (outside the workspace: it cannot be changed)`, excerpts };
}

export function createAttachments(storage: vscode.Uri, environment: Environment): Attachments {
  const dir = path.join(storage.fsPath, 'attachments');
  const fileOf = (stored: string): string => path.join(dir, `${stored}.json`);

  async function read(chip: Chip, folder: string | null): Promise<Attachment> {
    const { kind, label, path: file = '', line = 1, stored } = chip;
    if (stored) return JSON.parse(await fs.readFile(fileOf(stored), 'utf8')) as Attachment;
    if (kind === 'symbol') return { kind, label, excerpts: [await symbolExcerpt(file, label, line)] };
    if (kind === 'problems') {
      const problems = problemsIn((uri) => folder === null || pathInside(folder, uri) !== undefined);
      return { kind, label, excerpts: problemExcerpts(problems) };
    }
    if (kind === 'diff') return { kind, label, excerpts: folder ? await gitDiff(folder, environment) : [] };
    const uri = vscode.Uri.file(file);
    const inside = folder === null ? undefined : pathInside(folder, uri);
    if (inside === undefined) return outside(chip, uri);
    return { kind: kind === 'folder' ? kind : 'file', label, path: inside || '.' };
  }

  return {
    async resolve(chip, folder) {
      try {
        return fitted(await read(chip, folder), folder);
      } catch (error) {
        if (error instanceof PlntError) throw error;
        const message = `"${chip.label}" could not be read: ${messageOf(error)}`;
        throw new PlntError('invalid', message, 'Remove it from the message.');
      }
    },

    async keep(given, folder) {
      const schemas = await import('../../runtime/protocol/attachments.ts');
      const { data: attachment, error } = schemas.Attachment.safeParse(fitted(given, null));
      if (!attachment)
        throw new PlntError(
          'invalid',
          `"${given.label}" can't be attached: ${describeIssues(error.issues)}.`,
        );
      const { kind, label } = attachment;
      const absolute = (file: string): string => path.resolve(folder ?? '', file);
      if ('path' in attachment) return chipAt(kind, absolute(attachment.path), label);
      const stored = randomUUID();
      await fs.mkdir(dir, { recursive: true });
      await fs.writeFile(fileOf(stored), JSON.stringify(attachment), { mode: 0o600 });
      const { path: file, line } = nameOf(attachment);
      const placed = file !== undefined && (kind === 'selection' || kind === 'symbol');
      return { ...(placed ? chipAt(kind, absolute(file), label, line) : { kind, label }), stored };
    },

    drop: async (chips) =>
      void (await Promise.all(
        chips.flatMap(({ stored }) => (stored ? fs.rm(fileOf(stored), { force: true }) : [])),
      )),
  };
}
