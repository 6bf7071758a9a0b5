import { EDITOR_TIMEOUT_MS, openEditor } from '../support/editor.ts';
import { startModelServer } from '../support/model-server.ts';
import { scratch, until } from '../support/scratch.ts';

/**
 * Gives a suite plnt's sidebar in real VS Code, 300 pixels wide, and each of its tests a new chat. A test sets
 * `view.script` to the model's replies, listed under `decide`, `synthesize` or an agent's id.
 */
export function useView(suite, files, { settings } = {}) {
  suite.timeout(EDITOR_TIMEOUT_MS);
  const view = {
    script: {},
    role: (role, name) => view.editor.sidebar.getByRole(role, { name, exact: true }),
    text: (text) => view.editor.sidebar.getByText(text),
    css: (selector) => view.editor.sidebar.locator(selector),
    card: (id) => view.role('region', `Agent ${id}`),
    status: (id, status) =>
      view
        .card(id)
        .and(view.css(`[data-status="${status}"]`))
        .waitFor(),
    get box() {
      return view.role('textbox', 'Message');
    },
    /** Runs a function in the webview. */
    evaluate: (work, argument) => view.css('body').evaluate(work, argument),
    async newChat() {
      await view.editor.command('plnt: new chat');
      await view.role('list', 'Examples').waitFor();
      await view.box.fill('');
    },
    async send(text) {
      await view.box.fill(text);
      await view.box.press('Enter');
      await until(async () => (await view.box.inputValue()) === '');
    },
    /** Waits until turn `number` has ended. */
    async ended(number = 1) {
      await view.role('article', `Turn ${number}`).waitFor();
      await view.role('button', 'Send').waitFor();
    },
    /** Has VS Code throw the page away and make it again. */
    async recreate() {
      await view.evaluate((body) => body.classList.add('old'));
      await view.editor.command('Developer: Reload Webviews');
      await view.css('body:not(.old) textarea').waitFor();
    },
  };

  suite.beforeAll(async function () {
    view.model = await startModelServer((request) => {
      const replies = view.script[request.agent ?? request.purpose];
      return typeof replies === 'function' ? replies(request) : replies?.shift();
    });
    view.folder = scratch(files);
    view.editor = await openEditor(this, { folder: view.folder, env: view.model.env, settings });
    await view.editor.command('plnt: new chat');
    await view.box.waitFor();
    await view.editor.resizeSidebar(300);
  });
  suite.beforeEach(view.newChat);
  suite.afterAll(async () => {
    await view.editor?.close();
    await view.model?.close();
  });
  return view;
}
