import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { InstallSummary } from '../../../runtime/protocol/bundles.ts';
import { Composer } from '../../run/composer.tsx';
import { useRemembered } from '../../ui/memory.ts';
import { Notice } from '../../ui/notice.tsx';
import type { PageProps } from '../account.ts';
import { Field } from '../form.tsx';
import { Loaded, Page, useData } from '../parts.tsx';
import { goTo, linkTo } from '../route.ts';
import { ApprovePlan, useApprovesPlan } from './approve-plan.tsx';

export function NewSession(props: PageProps): VNode {
  const { client } = props;
  const data = useData(
    () => Promise.all([client('list_workspaces', {}), client('list_installs', {}), client('get_model', {})]),
    [],
  );
  return (
    <Page
      title="New session"
      about="Agents work in a private copy of the workspace, and you review what they change."
    >
      <Loaded data={data}>
        {([{ workspaces }, { installs }, { source }]) => {
          const agents = installs.filter(({ enabled }) => enabled);
          return (
            <>
              {source === 'none' && (
                <Notice kind="warning" message="No model is connected.">
                  <a href={linkTo(props.tenant, 'settings')}>Connect a model</a>
                </Notice>
              )}
              {agents.length === 0 && (
                <Notice kind="warning" message="No agent is installed and enabled.">
                  <a href={linkTo(props.tenant, 'agents')}>Install an agent</a>
                </Notice>
              )}
              <Start {...props} workspaces={workspaces} agents={agents} />
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Start(props: PageProps & { workspaces: string[]; agents: InstallSummary[] }): VNode {
  const { client, tenant, workspaces, agents } = props;
  const [workspace, setWorkspace] = useRemembered(`${tenant}/workspace`, workspaces[0] ?? '');
  const [bundle, setBundle] = useState('');
  const [draft, setDraft] = useRemembered(`${tenant}/new/draft`, '');
  const approvesPlan = useApprovesPlan();
  const box = useRef<HTMLTextAreaElement>(null);

  async function start(text: string): Promise<void> {
    const session = await client('create_session', {
      workspace: workspace.trim() || null,
      bundle: bundle || null,
    });
    try {
      await client('send_message', { ...session, text, approve_plan: approvesPlan() });
    } catch (error) {
      // The message is still in its box, and another try makes another session.
      await client('delete_session', session).catch(() => {});
      throw error;
    }
    goTo(tenant, 'sessions', session.session_id);
  }

  return (
    <div class="panel padded start">
      <div class="fields paired">
        <Field
          label="Workspace"
          name="workspace"
          value={workspace}
          suggestions={workspaces}
          onInput={setWorkspace}
          help={`A folder on the server, a git URL, or a demo such as ${workspaces.at(-1)}.`}
        />
        <Field
          label="Agent"
          name="bundle"
          choices={{
            '': 'Let the parent choose',
            ...Object.fromEntries(agents.map(({ name }) => [name, name])),
          }}
          onInput={setBundle}
          help={
            agents.find(({ name }) => name === bundle)?.description ??
            'It divides the work among up to four agents.'
          }
        />
      </div>
      <Composer
        box={box}
        text={draft}
        onText={setDraft}
        placeholder="Ask a question or describe a change"
        running={false}
        send={start}
        stop={() => Promise.resolve()}
      >
        {!bundle && <ApprovePlan />}
      </Composer>
    </div>
  );
}
