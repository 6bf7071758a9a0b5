import type { ComponentChildren, VNode } from 'preact';
import { useRef } from 'preact/hooks';
import { plural } from '../../runtime/protocol/format.ts';
import { Button } from './button.tsx';
import { useRemembered } from './memory.ts';

const PAGE = 100;

interface Props<T> {
  /** Under which its length is remembered. */
  id: string;
  items: readonly T[];
  /** How many are shown at first. */
  size: number;
  noun: string;
  children: (item: T, index: number) => ComponentChildren;
}

/** The last few of a list that grows at its end, so that the page doesn't grow with it. */
export function Tail<T>({ id, items, size, noun, children }: Props<T>): VNode {
  const [shown, setShown] = useRemembered(id, size);
  // Once the user has clicked in the list, what they are reading stays for another page of new items.
  const held = useRef(Infinity);
  const latest = Math.max(0, items.length - shown);
  const start = Math.max(Math.min(latest, held.current), latest - PAGE);
  const more = Math.min(start, size * 5);
  return (
    <>
      {start > 0 && (
        <div class="more">
          <Button look="link" onClick={() => setShown(items.length - start + more)}>
            Show {plural(more, `earlier ${noun}`)}
            {more < start && ` of ${start}`}
          </Button>
        </div>
      )}
      <div class={`${noun}s`} onClickCapture={() => (held.current = start)}>
        {items.slice(start).map((item, offset) => children(item, start + offset))}
      </div>
    </>
  );
}

/** The first few of a long list. */
export function Head<T>({ id, items, size, noun, children }: Props<T>): VNode {
  const [shown, setShown] = useRemembered(id, size);
  const hidden = items.length - shown;
  return (
    <>
      <ul class={`${noun}s`}>{items.slice(0, shown).map(children)}</ul>
      {hidden > 0 && (
        <div class="more">
          <Button look="link" onClick={() => setShown(shown + PAGE)}>
            Show {plural(Math.min(hidden, PAGE), `more ${noun}`)}
            {hidden > PAGE && ` of ${hidden}`}
          </Button>
        </div>
      )}
    </>
  );
}
