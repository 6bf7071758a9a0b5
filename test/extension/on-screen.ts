// What the suites that drive the installed extension share.
export const button = (scope, name) => scope.getByRole('button', { name, exact: true });
export const region = ({ sidebar }, name) => sidebar.getByRole('region', { name, exact: true });
export const dialog = ({ page }) => page.locator('.monaco-dialog-box');

/** Sends a message in a new chat. */
export async function send(editor, text) {
  await editor.command('plnt: new chat');
  await editor.sidebar.getByRole('article').first().waitFor({ state: 'detached' });
  const box = editor.sidebar.getByRole('textbox', { name: 'Message', exact: true });
  await box.fill(text);
  await box.press('Enter');
}

/** Waits for the reply. Where there is no sandbox, a command has to be allowed first. */
export async function reply(editor) {
  const allow = button(editor.sidebar, 'Allow');
  await region(editor, 'Reply').or(allow).waitFor();
  if (await allow.isVisible()) await allow.click();
  return region(editor, 'Reply').innerText();
}

/** For `afterEach`: leaves a picture of what a failed test saw. */
export async function pictureFailure({ currentTest }, editor) {
  if (currentTest.state === 'failed')
    await editor?.screenshot(`failed-${currentTest.title.slice(0, 30).replace(/\W+/g, '-')}`);
}
