// What the suites that drive the review share.
import { EDITOR_TIMEOUT_MS, openEditor } from '../../support/editor.ts';
import { put } from '../../support/scratch.ts';
import { pictureFailure, reply, send } from '../on-screen.ts';
import { startAgents } from '../scripted-agents.ts';

/** With PLNT_TEST_THEMES=1, each screenshot is also taken in these. */
const THEMES = process.env.PLNT_TEST_THEMES ? ['light', 'high-contrast', 'dark'] : [];

/** A hunk's bar. */
export const bar = ({ page }, ...texts) =>
  texts.reduce((all, hasText) => all.filter({ hasText }), page.locator('.review-widget'));

export const action = (scope, name) => scope.getByRole('button', { name }).first();

export async function picture(editor, name) {
  await editor.screenshot(name);
  for (const theme of THEMES) {
    await editor.theme(theme);
    await editor.screenshot(`${name}-${theme}`);
  }
}

/**
 * Gives `suite` one editor on `folder` with scripted agents, and hands `{ editor, model, page }` to `onOpen`.
 * Returns a function that writes files, and has agents work in a new chat until they reply.
 */
export function withEditor(suite, folder, onOpen) {
  suite.timeout(EDITOR_TIMEOUT_MS);
  let editor, model;
  before(async function () {
    model = await startAgents();
    editor = await openEditor(this, { folder, env: model.env, settings: { 'files.autoSave': 'off' } });
    onOpen({ editor, model, page: editor.page });
  });
  afterEach(async function () {
    await pictureFailure(this, editor);
    await editor?.command('Notifications: Clear All Notifications');
  });
  after(async () => {
    await editor?.close();
    await model?.close();
  });
  return async (files, agents) => {
    put(folder, files);
    model.plan(agents);
    await send(editor, 'change it');
    await reply(editor);
  };
}
