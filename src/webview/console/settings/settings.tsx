import type { VNode } from 'preact';
import type { PageProps } from '../account.ts';
import { Loaded, Page, useData } from '../parts.tsx';
import { Model } from './model.tsx';
import { Secrets } from './secrets.tsx';

export function Settings({ client }: PageProps): VNode {
  const data = useData(
    () => Promise.all([client('get_model', {}), client('list_secrets', {}), client('list_installs', {})]),
    [],
  );
  return (
    <Page
      title="Settings"
      about="The model that this tenant's agents use, and the secrets that they may need."
    >
      <Loaded data={data}>
        {([model, { secrets }, { installs }]) => (
          <>
            <Model client={client} model={model} secrets={secrets} reload={data.reload} />
            <Secrets
              client={client}
              model={model}
              secrets={secrets}
              installs={installs}
              reload={data.reload}
            />
          </>
        )}
      </Loaded>
    </Page>
  );
}
