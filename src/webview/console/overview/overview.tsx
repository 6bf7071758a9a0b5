import type { VNode } from 'preact';
import { formatCost, formatTokens, plural } from '../../../runtime/protocol/format.ts';
import type { RuntimeApi } from '../../../runtime/protocol/operations.ts';
import { Button } from '../../ui/button.tsx';
import { useRemembered } from '../../ui/memory.ts';
import type { PageProps } from '../account.ts';
import { Blank, Loaded, Page, Panel, Segments, useData } from '../parts.tsx';
import { goTo } from '../route.ts';
import { Chart } from './chart.tsx';
import { chartsOf, periodOf, RANGES, sumOf, tokensOf } from './usage.ts';
import './overview.css';

type Usage = RuntimeApi['usage']['output'];
type Range = keyof typeof RANGES;

const GROUPS = { 'By agent': 'bundle', 'By model': 'model' } as const;

export function Overview({ client, tenant }: PageProps): VNode {
  const [range, setRange] = useRemembered<Range>('overview/range', '7 days');
  const [group, setGroup] = useRemembered<keyof typeof GROUPS>('overview/group', 'By agent');
  const data = useData(
    async () => {
      const period = periodOf(range);
      const { since, seconds } = period;
      const [info, usage, slices] = await Promise.all([
        client('get_tenant', {}),
        client('usage', { since }),
        client('usage_over_time', { since, seconds }),
      ]);
      return { period, info, usage, slices };
    },
    [range],
    15_000,
  );
  const info = data.value?.info;
  return (
    <Page
      title="Overview"
      about={info && `${info.name} · ${plural(info.installs, 'agent')} · ${plural(info.sessions, 'session')}`}
      tools={
        <>
          <Segments label="Split" options={['By agent', 'By model']} value={group} onChange={setGroup} />
          <Segments
            label="Period"
            options={Object.keys(RANGES) as Range[]}
            value={range}
            onChange={setRange}
          />
        </>
      }
    >
      <Loaded data={data}>
        {({ period, info: { running, installs }, usage, slices }) => {
          const { series, tokens, cost, runs } = chartsOf(period, slices, GROUPS[group]);
          return (
            <>
              <Totals usage={usage} running={running} />
              {usage.model_calls ? (
                <>
                  <Panel title="Tokens">
                    <Chart title="Tokens" series={series} bars={tokens} format={formatTokens} least={10} />
                  </Panel>
                  <div class="side-by-side">
                    <Panel title="Cost">
                      <Chart title="Cost" series={series} bars={cost} format={formatCost} least={0.01} />
                    </Panel>
                    <Panel title="Runs">
                      <div class="plain-series">
                        <Chart
                          title="Runs"
                          series={['runs that called a model']}
                          bars={runs}
                          format={String}
                          least={2}
                        />
                      </div>
                    </Panel>
                  </div>
                  <Breakdown usage={usage} />
                </>
              ) : (
                <Blank icon="graph" title={`No model was called in the last ${range}`}>
                  <p>Tokens, cost and runs are charted here as agents work.</p>
                  {installs ? (
                    <Button onClick={() => goTo(tenant, 'sessions', 'new')}>Start a session</Button>
                  ) : (
                    <Button onClick={() => goTo(tenant, 'agents')}>Install an agent</Button>
                  )}
                </Blank>
              )}
            </>
          );
        }}
      </Loaded>
    </Page>
  );
}

function Totals({ usage, running }: { usage: Usage; running: number }): VNode {
  const { runs, model_calls, prompt_tokens, completion_tokens, cached_tokens, cost_usd } = usage;
  const known = sumOf(usage.by_bundle_model.map((row) => row.cost_usd));
  const cost =
    cost_usd === null
      ? ['Unknown', known ? `at least ${formatCost(known)}` : 'the model has no price']
      : [formatCost(cost_usd), `${formatCost(cost_usd / (runs || 1))} a run`];
  const totals = {
    Runs: [runs.toLocaleString(), `${running} running now`],
    Tokens: [
      formatTokens(tokensOf(usage)),
      `${formatTokens(prompt_tokens)} in, ${formatTokens(completion_tokens)} out`,
    ],
    Cost: cost,
    'Model calls': [
      model_calls.toLocaleString(),
      `${Math.round((100 * cached_tokens) / (prompt_tokens || 1))}% of input cached`,
    ],
  };
  return (
    <dl class="totals">
      {Object.entries(totals).map(([name, [amount, note]]) => (
        <div key={name} class="panel">
          <dt>{name}</dt>
          <dd class="amount">{amount}</dd>
          <dd class="muted small">{note}</dd>
        </div>
      ))}
    </dl>
  );
}

function Breakdown({ usage }: { usage: Usage }): VNode {
  return (
    <Panel title="By agent and model">
      <div class="breakdown" tabIndex={0}>
        <table aria-label="Usage by agent and model">
          <thead>
            <tr>
              {['Agent', 'Model', 'Runs', 'Calls', 'Input', 'Output', 'Cost'].map((name) => (
                <th key={name}>{name}</th>
              ))}
            </tr>
          </thead>
          <tbody>
            {usage.by_bundle_model
              .toSorted((a, b) => tokensOf(b) - tokensOf(a))
              .map((row) => (
                <tr key={`${row.bundle}/${row.model}`}>
                  <th scope="row">{row.bundle}</th>
                  <td>{row.model}</td>
                  <td>{row.runs.toLocaleString()}</td>
                  <td>{row.model_calls.toLocaleString()}</td>
                  <td>{formatTokens(row.prompt_tokens)}</td>
                  <td>{formatTokens(row.completion_tokens)}</td>
                  <td>{row.cost_usd === null ? 'unknown' : formatCost(row.cost_usd)}</td>
                </tr>
              ))}
          </tbody>
        </table>
      </div>
    </Panel>
  );
}
