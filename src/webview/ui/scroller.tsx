import type { ComponentChildren, VNode } from 'preact';
import { useContext, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { IconButton } from './button.tsx';
import { MemoryContext } from './memory.ts';

/** Pixels from the bottom that still count as being there. */
const SLACK = 8;

interface Props {
  /** Under which the position is remembered. */
  id: string;
  /** Starts at the bottom, and stays with it for as long as the user does. */
  follow: boolean;
  /** Goes back to the bottom when this changes. */
  reset?: unknown;
  children: ComponentChildren;
}

/** Whether the button that floats over `box` lies on one of the buttons in it. */
function coversButton(box: HTMLElement): boolean {
  const own = box.nextElementSibling?.getBoundingClientRect();
  if (!own) return false;
  return [...box.getElementsByClassName('button')].some((button) => {
    const { left, right, top, bottom } = button.getBoundingClientRect();
    return left < own.right && own.left < right && top < own.bottom && own.top < bottom;
  });
}

export function Scroller({ id, follow, reset, children }: Props): VNode {
  const memory = useContext(MemoryContext);
  const box = useRef<HTMLDivElement>(null);
  const toBottom = useRef(() => {});
  const [away, setAway] = useState(false);
  const [covering, setCovering] = useState(false);
  const giveWay = (): void => setCovering(coversButton(box.current as HTMLDivElement));
  useLayoutEffect(giveWay, [away]);

  useLayoutEffect(() => {
    const element = box.current as HTMLDivElement;
    const saved = memory.get(id);
    let following = follow && typeof saved !== 'number';
    let top = 0;
    const atBottom = (): boolean => element.scrollHeight - element.scrollTop - element.clientHeight <= SLACK;
    const note = (): void => {
      following ||= follow && atBottom();
      top = element.scrollTop;
      setAway(follow && !following);
      giveWay();
      const position = following ? null : top;
      if (position !== memory.get(id)) memory.set(id, position);
    };
    const settle = (): void => {
      if (following) element.scrollTop = element.scrollHeight;
      note();
    };
    const scrolled = (): void => {
      if (element.scrollTop < top) following = false;
      note();
    };
    // What the user unfolds must not be pushed out of sight by its own height.
    const clicked = ({ target }: Event): void => {
      if ((target as Element).closest('[aria-expanded="false"], .more button')) following = false;
    };
    toBottom.current = () => {
      following = follow;
      settle();
    };
    if (typeof saved === 'number') element.scrollTop = saved;
    const observer = new ResizeObserver(settle);
    observer.observe(element);
    observer.observe(element.firstElementChild as Element);
    const listening = new AbortController();
    element.addEventListener('scroll', scrolled, { signal: listening.signal });
    element.addEventListener('click', clicked, { signal: listening.signal, capture: true });
    return () => {
      observer.disconnect();
      listening.abort();
    };
  }, [id]);

  const lastReset = useRef(reset);
  useLayoutEffect(() => {
    if (lastReset.current !== reset) toBottom.current();
    lastReset.current = reset;
  }, [reset]);

  return (
    <div class="scroller">
      <div class="scroll-box" ref={box} tabIndex={0}>
        <div class="column">{children}</div>
      </div>
      {away && (
        <IconButton
          icon="arrow-down"
          label="Go to the latest"
          class={`to-bottom ${covering ? 'covering' : ''}`}
          onClick={() => toBottom.current()}
        />
      )}
    </div>
  );
}
