import axe from 'axe-core';

/** What axe-core finds serious on the screen as it is, and whatever sticks out at the side. */
export async function faultsOf(view) {
  await view.evaluate((_, source) => void (window.axe || (0, eval)(source)), axe.source);
  return view.evaluate(async (body) => {
    // The editor paints the background, behind the page, where axe-core can't see it.
    body.style.background = 'var(--vscode-sideBar-background)';
    const { violations, passes } = await window.axe.run(document);
    if (!passes.some(({ id }) => id === 'color-contrast')) return ['no contrast could be measured'];
    const found = violations
      .filter(({ impact }) => ['serious', 'critical'].includes(impact))
      .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.any[0]?.message ?? ''}`));
    const wide = [body, ...document.querySelectorAll('.scroll-box')].filter(
      (box) => box.scrollWidth > box.clientWidth,
    );
    return [...found, ...wide.map((box) => `too wide: ${box.className}`)];
  });
}
