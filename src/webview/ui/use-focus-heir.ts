import type { RefObject } from 'preact';
import { useLayoutEffect, useRef } from 'preact/hooks';

/**
 * For a control that may go away by being used. If it has the focus then, the nearest ancestor with a `tabindex`
 * that stays gets it, so that a keyboard or screen reader user is not thrown back to the top of the page.
 */
export function useFocusHeir<T extends HTMLElement>(): RefObject<T | null> {
  const ref = useRef<T>(null);
  useLayoutEffect(() => {
    const control = ref.current;
    return () => {
      if (!control || document.activeElement !== control || !document.hasFocus()) return;
      const heirs: HTMLElement[] = [];
      for (let up = control.parentElement; up; up = up.parentElement)
        if (up.hasAttribute('tabindex')) heirs.push(up);
      queueMicrotask(() => {
        if (document.activeElement !== document.body) return;
        heirs.find((heir) => heir.isConnected)?.focus({ preventScroll: true });
      });
    };
  }, []);
  return ref;
}
