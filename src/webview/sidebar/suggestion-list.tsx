import type { TextareaHTMLAttributes, VNode } from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import type { Suggestion } from '../../runtime/protocol/drafts.ts';
import { explain } from '../../runtime/protocol/errors.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { Icon } from '../ui/icon.tsx';
import type { Suggestions } from './use-suggestions.ts';

const LIST = 'suggestions';
const idOf = (index: number): string => `suggestion-${index}`;

/** A combobox's wiring. The role stays `textbox`, since a combobox has one line. */
export function comboboxOf({ answer, index }: Suggestions): TextareaHTMLAttributes {
  if (!answer?.rows.length) return { 'aria-autocomplete': 'list' };
  return {
    'aria-autocomplete': 'list',
    'aria-haspopup': 'listbox',
    'aria-controls': LIST,
    'aria-activedescendant': idOf(index),
  };
}

function Label({ label, marks }: Suggestion): VNode {
  let at = 0;
  return (
    <span class="suggestion-label">
      {[...label].map((character) => {
        const marked = marks.includes(at);
        at += character.length;
        return marked ? <b>{character}</b> : character;
      })}
    </span>
  );
}

function statusOf({ answer }: Suggestions): string {
  if (!answer) return '';
  if (answer.error !== undefined) return explain(answer.error);
  if (answer.rows.length > 0) return plural(answer.rows.length, 'suggestion');
  if (answer.partial) return 'Looking for symbols…';
  return answer.token.trigger === '/' ? 'No agent has this name' : 'Nothing matches';
}

export function SuggestionList(suggestions: Suggestions): VNode {
  const { answer, index, accept } = suggestions;
  const rows = answer?.rows ?? [];
  useLayoutEffect(
    () => document.getElementById(idOf(index))?.scrollIntoView({ block: 'nearest' }),
    [index, answer],
  );
  return (
    // The focus stays in the message box.
    <div class={answer ? 'suggestions' : undefined} onMouseDown={(event) => event.preventDefault()}>
      {rows.length > 0 && (
        <ul id={LIST} role="listbox" aria-label={answer?.token.trigger === '/' ? 'Agents' : 'Mentions'}>
          {rows.map((row, at) => (
            <li
              key={at}
              id={idOf(at)}
              role="option"
              aria-selected={at === index}
              title={row.chip?.path ?? row.detail}
              onClick={() => accept(row)}
            >
              <Icon name={row.icon} />
              <Label {...row} />
              <span class="suggestion-detail">{row.detail}</span>
              {row.chip?.path && <span class="offscreen">{row.chip.kind}</span>}
            </li>
          ))}
        </ul>
      )}
      <p class={answer && rows.length === 0 ? 'muted' : 'offscreen'} aria-live="polite">
        {statusOf(suggestions)}
      </p>
    </div>
  );
}
