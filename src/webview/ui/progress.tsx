import { provideVSCodeDesignSystem, vsCodeProgressRing } from '@vscode/webview-ui-toolkit';
import type { HTMLAttributes, VNode } from 'preact';

declare module 'preact' {
  // eslint-disable-next-line @typescript-eslint/no-namespace -- the only way to declare a custom element
  namespace JSX {
    interface IntrinsicElements {
      'vscode-progress-ring': HTMLAttributes<HTMLElement>;
    }
  }
}

// The one control taken from the toolkit. Its buttons and its badge use inline styles, which the CSP refuses.
provideVSCodeDesignSystem().register(vsCodeProgressRing());

export function Progress({ children }: { children: string }): VNode {
  return (
    <div class="progress">
      {/* The ring makes itself an alert, which would interrupt a screen reader. */}
      <span aria-hidden="true">
        <vscode-progress-ring />
      </span>
      <span>{children}</span>
    </div>
  );
}
