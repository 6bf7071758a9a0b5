import type { ComponentChildren, TargetedKeyboardEvent, VNode } from 'preact';
import { useId } from 'preact/hooks';
import { Badge } from './badge.tsx';

interface Props<Name extends string> {
  label: string;
  names: readonly Name[];
  counts: Partial<Record<Name, number>>;
  selected: Name;
  onSelect: (name: Name) => void;
  /** The selected tab's panel. */
  children: ComponentChildren;
}

export function Tabs<Name extends string>(props: Props<Name>): VNode {
  const { label, names, counts, selected, onSelect, children } = props;
  const id = useId();
  const move = (event: TargetedKeyboardEvent<HTMLElement>): void => {
    const at = names.indexOf(selected);
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    const index = (to + names.length) % names.length;
    onSelect(names[index] as Name);
    (event.currentTarget.children[index] as HTMLElement).focus();
  };
  return (
    <>
      <div class="tab-bar">
        <div class="column" role="tablist" aria-label={label} onKeyDown={move}>
          {names.map((name) => (
            <button
              key={name}
              type="button"
              role="tab"
              id={`${id}-${name}`}
              aria-controls={id}
              aria-selected={name === selected}
              tabIndex={name === selected ? 0 : -1}
              onClick={() => onSelect(name)}
            >
              {name}
              {!!counts[name] && <Badge count={counts[name]} />}
            </button>
          ))}
        </div>
      </div>
      <div class="tab-panel" role="tabpanel" id={id} aria-labelledby={`${id}-${selected}`}>
        {children}
      </div>
    </>
  );
}
