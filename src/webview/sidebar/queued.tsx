import type { VNode } from 'preact';
import { plural } from '../../runtime/protocol/format.ts';
import { IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import type { ScreenProps } from './screen.ts';

/** `putBack` gets the text of a message that leaves the queue: empty, unless it is to be edited. */
export function Queued({ client, state, putBack }: ScreenProps & { putBack: (text: string) => void }): VNode {
  const { busy, error, run } = useAction();
  const on = (id: string, action: 'send' | 'edit' | 'remove') => () =>
    void (busy || run(() => client('queued', { id, action }).then(putBack)));
  const waiting = state.queue.some(({ held }) => !held);
  return (
    <section class="queued" aria-label="Queued messages">
      <p class="muted" aria-live="polite">
        {waiting ? 'Queued until this run ends' : 'Not sent: the run before gave no answer'}
      </p>
      <ul>
        {state.queue.map(({ id, text, chips, held }) => (
          <li key={id}>
            <Icon name={held ? 'debug-pause' : 'clockface'} label={held ? 'Held' : 'Waiting'} />
            <span class="queued-text" title={text}>
              {text}
            </span>
            {chips.length > 0 && (
              <span class="figure" title={chips.map(({ label }) => label).join(', ')}>
                <Icon name="attach" label={plural(chips.length, 'attachment')} />
              </span>
            )}
            {held && <IconButton icon="arrow-up" label="Send now" onClick={on(id, 'send')} />}
            <IconButton icon="edit" label="Edit" onClick={on(id, 'edit')} />
            <IconButton icon="close" label="Remove from the queue" onClick={on(id, 'remove')} />
          </li>
        ))}
      </ul>
      <Failure error={error} />
    </section>
  );
}
