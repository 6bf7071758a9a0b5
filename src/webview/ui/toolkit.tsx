import type { HTMLAttributes, VNode } from 'preact';

declare module 'preact' {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to declare a custom element
  namespace JSX {
    interface IntrinsicElements {
      'vscode-badge': HTMLAttributes<HTMLElement>;
      'vscode-progress-ring': HTMLAttributes<HTMLElement>;
    }
  }
}

/**
 * Defines the toolkit's controls. If the toolkit is there when the page's `load` event fires, it copies
 * the theme into a <style> element, which the CSP refuses. So it comes later, and ui.css hands it the theme.
 */
export function loadToolkit(): void {
  const register = async (): Promise<void> => {
    const { provideVSCodeDesignSystem, vsCodeBadge, vsCodeProgressRing } =
      await import('@vscode/webview-ui-toolkit');
    provideVSCodeDesignSystem().register(vsCodeBadge(), vsCodeProgressRing());
  };
  const later = (): void => void setTimeout(() => void register());
  if (document.readyState === 'complete') later();
  else addEventListener('load', later);
}

/** A count beside a label. It is left out of the label's accessible name. */
export function Badge({ count }: { count: number }): VNode {
  return <vscode-badge aria-hidden="true">{count}</vscode-badge>;
}

export function Progress({ children }: { children: string }): VNode {
  return (
    <div class="progress">
      <span aria-hidden="true">
        <vscode-progress-ring />
      </span>
      <span>{children}</span>
    </div>
  );
}
