import type { VNode } from 'preact';
import type { AgentSpec } from '../../runtime/protocol/events.ts';
import { formatSeconds, formatTokens, plural } from '../../runtime/protocol/format.ts';
import { Disclosure } from '../ui/disclosure.tsx';

/** A row with no value is left out. */
export function Facts({ rows }: { rows: Record<string, string | null | false> }): VNode {
  return (
    <dl class="facts">
      {Object.entries(rows).flatMap(([name, value]) => (value ? [<dt>{name}</dt>, <dd>{value}</dd>] : []))}
    </dl>
  );
}

/** What an agent was started with. */
export function Spec({ id, spec }: { id: string; spec: AgentSpec }): VNode {
  const { max_steps, tokens, wall_seconds } = spec.budget;
  const config = Object.entries(spec.config).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return (
    <Disclosure id={id} label="Spec">
      <Facts
        rows={{
          Model: spec.model,
          Tools: spec.tools.join(', ') || 'none',
          'Must use': spec.require_tool,
          Access: spec.read_only && 'read-only',
          Budget: `${plural(max_steps, 'step')}, ${formatTokens(tokens)} tokens, ${formatSeconds(wall_seconds)}`,
          Config: config.join('\n'),
        }}
      />
      <pre class="output" tabIndex={0}>
        {spec.prompt}
      </pre>
    </Disclosure>
  );
}
