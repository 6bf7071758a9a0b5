import type { VNode } from 'preact';
import type { LeftOut } from '../../runtime/protocol/changes.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { Disclosure } from '../ui/disclosure.tsx';
import { Head } from '../ui/paged.tsx';
import { useHost } from './host.ts';

export function CopyProgress({ done, total }: { done: number; total: number }): VNode {
  return (
    <label class="copying">
      Making the private copy: {done.toLocaleString()} of {total.toLocaleString()} files
      <progress value={done} max={total} />
    </label>
  );
}

export function LeftOutList({ id, items }: { id: string; items: LeftOut[] }): VNode {
  const { includeHint } = useHost();
  return (
    <Disclosure id={id} label={`${plural(items.length, 'path')} left out of the private copy`}>
      <Head id={`${id}/paths`} items={items} size={10} noun="path">
        {({ path, reason }) => (
          <li key={path}>
            <code>{path}</code> <span class="muted">{reason}</span>
          </li>
        )}
      </Head>
      {includeHint && <p class="muted">{includeHint}</p>}
    </Disclosure>
  );
}
