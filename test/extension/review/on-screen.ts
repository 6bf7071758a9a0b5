// What the suites that drive the review share.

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
