import type { VNode } from 'preact';
import { useEffect, useMemo, useState } from 'preact/hooks';
import type { AgentsViewApi } from '../../runtime/protocol/agents-view.ts';
import type { AgentsOverview } from '../../runtime/protocol/bundles.ts';
import { plural } from '../../runtime/protocol/format.ts';
import { Button } from '../ui/button.tsx';
import { Failure } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useAction } from '../ui/use-action.ts';
import { Grant, Needs, Page, Part, PathLink, Withdraw } from './page.tsx';
import { useView } from './view.ts';

export function ServerPage({ server }: { server: AgentsOverview['servers'][number] }): VNode {
  const { overview, client } = useView();
  const { name, transport, target, path, line, approval, unavailable } = server;
  const [tools, setTools] = useState<AgentsViewApi['check_server']['output']['tools']>();
  const checking = useAction();
  const leaving = useMemo(() => new AbortController(), []);
  useEffect(() => () => leaving.abort(), []);

  async function check(): Promise<void> {
    setTools(undefined);
    setTools((await client('check_server', { name }, { signal: leaving.signal })).tools);
  }

  const unapproved = approval?.approved === false;
  const buttons = !unapproved && (
    <>
      <Button
        look="primary"
        busy={checking.busy}
        disabled={unavailable !== null}
        onClick={() => void checking.run(check)}
      >
        List Tools
      </Button>
      <Withdraw approval={approval} />
    </>
  );
  const facts = [`MCP server over ${transport}`, <PathLink path={path} line={line} />];
  return (
    <Page icon="mcp" {...{ name, facts, buttons }}>
      <Needs {...server} />
      <Failure error={checking.error} />
      {checking.busy && <Progress>Starting it…</Progress>}
      {!unapproved && <pre class="subject">{target}</pre>}
      <Part
        title="Agents"
        note="Those that are ticked get its tools. It acts outside the private copy, so you are asked before each call."
      >
        {overview.installs.map((install) => (
          <Grant key={install.name} install={install} server={name} label={install.name} />
        ))}
      </Part>
      {tools && (
        <Part title="Tools" note={`It works, and has ${plural(tools.length, 'tool')}.`}>
          <dl class="tools">
            {tools.map((tool) => (
              <div key={tool.name}>
                <dt>
                  <code>{tool.name}</code> {tool.read_only && <span class="muted small">read-only</span>}
                </dt>
                <dd class="muted">{tool.description}</dd>
              </div>
            ))}
          </dl>
        </Part>
      )}
    </Page>
  );
}
