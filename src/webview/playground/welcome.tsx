import type { VNode } from 'preact';
import { PLAYGROUND_LIMITS as LIMITS } from '../../runtime/protocol/operations/server.ts';
import { Icon } from '../ui/icon.tsx';

const ABOUT: Record<string, string> = {
  'demo:notes-api': 'A small notes service in Python',
  'demo:shop-cart': 'A shopping cart in JavaScript',
};
const EXAMPLES = [
  'Find the bugs in this project, and say which of them the tests miss',
  'Explain how this project is put together',
  'Review it for security and for error handling, side by side',
];

interface Props {
  workspaces: readonly string[];
  workspace: string;
  onWorkspace: (workspace: string) => void;
  suggest: (text: string) => void;
}

export function Welcome({ workspaces, workspace, onWorkspace, suggest }: Props): VNode {
  return (
    <div class="welcome">
      <div class="column">
        <div>
          <h1>Watch a team of agents read code</h1>
          <p class="lede">
            Ask about a demo project. A parent plans the work, up to four agents carry it out, and you see
            every step.
          </p>
        </div>
        <fieldset class="projects">
          <legend>Pick a project</legend>
          {workspaces.map((name) => (
            <label key={name}>
              <input
                type="radio"
                name="workspace"
                checked={name === workspace}
                onChange={() => onWorkspace(name)}
              />
              <span>
                <strong>{name.replace('demo:', '')}</strong>
                <span class="muted small">{ABOUT[name]}</span>
              </span>
            </label>
          ))}
        </fieldset>
        <section>
          <h2>Try asking</h2>
          <ul class="suggestions">
            {EXAMPLES.map((text) => (
              <li key={text}>
                <button type="button" onClick={() => suggest(text)}>
                  <Icon name="arrow-right" /> {text}
                </button>
              </li>
            ))}
          </ul>
        </section>
        <p class="muted small">
          Agents only read here. A message may have {LIMITS.message_length} characters, and you get{' '}
          {LIMITS.sessions} sessions and {LIMITS.messages} messages in {LIMITS.window_seconds / 60} minutes.
          All visitors share {LIMITS.tokens_per_day.toLocaleString('en')} tokens a day. The server's operator
          can read a session until it is deleted, after {LIMITS.session_seconds / 3600} hours.
        </p>
      </div>
    </div>
  );
}
