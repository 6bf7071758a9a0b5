import type { TargetedKeyboardEvent, VNode } from 'preact';
import { useState } from 'preact/hooks';
import type { AgentsCommand, EntryId } from '../../runtime/protocol/agents-view.ts';
import { Badge } from '../ui/badge.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Chevron } from '../ui/disclosure.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { type Entry, type Section, sectionsOf } from './entries.ts';
import { useView } from './view.ts';

/** The sections that are shown even when empty, since they have a way to add to them. */
const ADDING: Record<string, { label: string; command: AgentsCommand; empty: string } | undefined> = {
  'MCP servers': {
    label: 'Add an MCP server',
    command: 'editServers',
    empty: 'None yet. Those in .mcp.json and .vscode/mcp.json show here too.',
  },
  Secrets: { label: 'Add a secret', command: 'setSecret', empty: 'None yet.' },
};

function moveFocus(event: TargetedKeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const stops = [...event.currentTarget.querySelectorAll<HTMLElement>('input, .section-toggle, .entry')];
  stops[stops.indexOf(event.target as HTMLElement) + step]?.focus();
}

export function List({ selected, trusted }: { selected: EntryId | null; trusted: boolean }): VNode {
  const { overview, command } = useView();
  const [filter, setFilter] = useState('');
  const words = filter.toLowerCase().split(/\s+/).filter(Boolean);
  const fits = ({ name, description, flag }: Entry): boolean =>
    words.every((word) => `${name} ${description} ${flag?.text ?? ''}`.toLowerCase().includes(word));
  const sections = sectionsOf(overview)
    .map(({ title, entries }) => ({ title, entries: entries.filter(fits) }))
    .filter(({ title, entries }) => entries.length || (ADDING[title] && !words.length));
  return (
    <nav class="list" aria-label="Agents" onKeyDown={moveFocus}>
      <div class="list-head">
        <input
          class="text-field"
          type="text"
          aria-label="Search"
          placeholder="Search agents, servers and skills"
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
        <div class="buttons">
          <Button look="primary" onClick={command('newAgent')}>
            New Agent…
          </Button>
          <Button onClick={command('installAgent')}>Install…</Button>
        </div>
        {!trusted && (
          <p class="muted small">This folder is not trusted, so its own agents and servers are left out.</p>
        )}
      </div>
      <div class="sections">
        {sections.map((section) => (
          <Rows key={section.title} {...section} selected={selected} searching={words.length > 0} />
        ))}
        {!sections.length && <p class="empty">Nothing matches.</p>}
      </div>
    </nav>
  );
}

function Rows({
  title,
  entries,
  selected,
  searching,
}: Section & { selected: EntryId | null; searching: boolean }): VNode {
  const { command, select, short } = useView();
  const [unfolded, setUnfolded] = useRemembered(`section:${title}`, true);
  const open = unfolded || searching;
  const adding = ADDING[title];
  return (
    <section aria-label={title}>
      <div class="section-head">
        <button type="button" class="section-toggle" aria-expanded={open} onClick={() => setUnfolded(!open)}>
          <Chevron open={open} />
          <span>{title}</span>
        </button>
        {adding && <IconButton icon="add" label={adding.label} onClick={command(adding.command)} />}
        <Badge count={entries.length} />
      </div>
      {open && !entries.length && <p class="section-empty">{adding?.empty}</p>}
      {open &&
        entries.map(({ id, icon, name, description, flag }) => (
          <button
            key={id}
            type="button"
            class={`entry ${flag?.icon === 'circle-slash' ? 'off' : ''}`}
            aria-current={id === selected || undefined}
            onClick={() => select(id)}
          >
            <Icon name={icon} />
            <strong>{name}</strong>
            {flag && (
              <span class="flag">
                <Icon name={flag.icon} />
                {flag.text}
              </span>
            )}
            <span class="entry-text">{short(description)}</span>
          </button>
        ))}
    </section>
  );
}
