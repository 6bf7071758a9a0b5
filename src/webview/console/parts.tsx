import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useRef, useState } from 'preact/hooks';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useLoaded } from '../ui/use-loaded.ts';

export interface Data<T> {
  value?: T;
  error?: unknown;
  reload: () => void;
}

/** With `everyMs`, it is loaded again that often while the tab is in sight. A failure keeps the last value. */
export function useData<T>(load: () => Promise<T>, inputs: unknown[], everyMs?: number): Data<T> {
  const [round, setRound] = useState(0);
  const reload = (): void => setRound((count) => count + 1);
  const state = useLoaded(load, [...inputs, round]);
  const last = useRef<T>(undefined);
  last.current = state.value ?? last.current;
  useEffect(() => {
    // Counted from the last answer, so that a slow server is not asked twice at once.
    const timer = everyMs && setInterval(() => document.hidden || (clearInterval(timer), reload()), everyMs);
    return () => clearInterval(timer);
  }, [state, everyMs]);
  return { value: last.current, error: state.error, reload };
}

export function Loaded<T>(props: { data: Data<T>; children: (value: T) => ComponentChildren }): VNode {
  const { value, error, reload } = props.data;
  return (
    <>
      <Failure error={error}>
        <Button onClick={reload}>Try again</Button>
      </Failure>
      {value === undefined ? error === undefined && <Progress>Loading…</Progress> : props.children(value)}
    </>
  );
}

export function useTitle(title: string): void {
  useEffect(() => void (document.title = `${title} · plnt`), [title]);
}

interface HeadedProps {
  title: string;
  about?: ComponentChildren;
  /** Controls beside the title. */
  tools?: ComponentChildren;
  children: ComponentChildren;
}

export function Page({ title, about, tools, children }: HeadedProps): VNode {
  useTitle(title);
  return (
    <div class="sheet-box" tabIndex={0}>
      <div class="sheet">
        <header class="headed">
          <div>
            <h1>{title}</h1>
            {about && <p class="muted">{about}</p>}
          </div>
          {tools && <div class="buttons">{tools}</div>}
        </header>
        {children}
      </div>
    </div>
  );
}

export function Panel({ title, about, tools, children }: HeadedProps): VNode {
  const id = useId();
  return (
    <section class="panel padded" aria-labelledby={id}>
      <div class="headed">
        <div>
          <h2 id={id}>{title}</h2>
          {about && <p class="muted small">{about}</p>}
        </div>
        {tools && <div class="buttons">{tools}</div>}
      </div>
      {children}
    </section>
  );
}

export function Blank(props: { icon: string; title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="panel blank">
      <Icon name={props.icon} />
      <h2>{props.title}</h2>
      {props.children}
    </div>
  );
}

export function Pill(props: { tone?: 'good' | 'bad' | 'warning'; children: ComponentChildren }): VNode {
  return <span class={`pill ${props.tone ?? ''}`}>{props.children}</span>;
}

interface ChoiceProps<T extends string> {
  label: string;
  options: readonly T[];
  value: T;
  onChange: (value: T) => void;
}

export function Segments<T extends string>({ label, options, value, onChange }: ChoiceProps<T>): VNode {
  return (
    <div class="segments" role="group" aria-label={label}>
      {options.map((option) => (
        <button key={option} type="button" aria-pressed={option === value} onClick={() => onChange(option)}>
          {option}
        </button>
      ))}
    </div>
  );
}

/** `ts` is in Unix seconds. */
export function Time({ ts, exact }: { ts: number; exact?: boolean }): VNode {
  const date = new Date(ts * 1000);
  const text = date.toLocaleString([], { dateStyle: 'medium', timeStyle: exact ? 'medium' : 'short' });
  return <time dateTime={date.toISOString()}>{text}</time>;
}
