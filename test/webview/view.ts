import { EDITOR_TIMEOUT_MS, openEditor } from '../support/editor.ts';
import { startModelServer } from '../support/model-server.ts';
import { scratch, until } from '../support/scratch.ts';

/**
 * plnt's sidebar in real VS Code, with a scripted model. Set `view.script` to the model's replies, listed under
 * `decide`, `synthesize` or an agent's id.
 */
export function createView() {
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
    /** The accessible name of what has the focus in the webview. */
    focused: () =>
      view.evaluate(() => document.activeElement.ariaLabel ?? document.activeElement.textContent),
    /** Has VS Code throw the page away and make it again. */
    async recreate() {
      await view.evaluate((body) => body.classList.add('old'));
      await view.editor.command('Developer: Reload Webviews');
      await view.css('body:not(.old) textarea').waitFor();
    },
    /** Opens the editor on a folder that holds `files`, and leaves the extension inactive. */
    async start(context, files, { settings, env } = {}) {
      view.model = await startModelServer((request) => {
        const replies = view.script[request.agent ?? request.purpose];
        return typeof replies === 'function' ? replies(request) : replies?.shift();
      });
      view.folder = scratch(files);
      view.editor = await openEditor(context, {
        folder: view.folder,
        env: { ...view.model.env, ...env },
        settings,
      });
    },
    /** For `afterEach`. */
    async saveFailure() {
      const { state, title } = this.currentTest;
      if (state === 'failed')
        await view.editor.screenshot(`failed-${title.slice(0, 40).replace(/\W+/g, '-')}`);
    },
    async close() {
      await view.editor?.close();
      await view.model?.close();
    },
  };
  return view;
}

/** Gives a suite the view, 300 pixels wide, and each of its tests a new chat. */
export function useView(suite, files, options?) {
  suite.timeout(EDITOR_TIMEOUT_MS);
  const view = createView();
  suite.beforeAll(async function () {
    await view.start(this, files, options);
    await view.newChat();
    await view.editor.resizeSidebar(300);
  });
  suite.beforeEach(view.newChat);
  suite.afterEach(view.saveFailure);
  suite.afterAll(view.close);
  return view;
}
