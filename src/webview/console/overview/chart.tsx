import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { axisTop, type Bar, sumOf } from './usage.ts';

const LABELS_SHOWN = 4;

interface Props {
  title: string;
  series: readonly string[];
  bars: readonly Bar[];
  format: (value: number) => string;
  /** The axis reaches at least this far. */
  least: number;
}

/** Stacked bars. A slice with an unknown amount is hatched to the top. Screen readers get a table instead. */
export function Chart({ title, series, bars, format, least }: Props): VNode {
  const [pointed, setPointed] = useState<number>();
  const top = axisTop(Math.max(...bars.map(({ values }) => sumOf(values))), least);
  const step = bars.length > 7 ? Math.ceil(bars.length / LABELS_SHOWN) : 2;
  const show = (value: number | null): string => (value === null ? 'unknown' : format(value));
  const unknown = bars.some(({ values }) => values.includes(null));
  return (
    <div class="chart">
      <div class="plot" aria-hidden="true">
        <div class="axis">
          {[top, top / 2, 0].map((value) => (
            <span key={value}>{format(value)}</span>
          ))}
        </div>
        <div
          class="bars"
          onPointerLeave={({ pointerType }) => pointerType === 'touch' || setPointed(undefined)}
        >
          {bars.map(({ label, values }, index) => (
            <div key={index} class="bar" onPointerEnter={() => setPointed(index)}>
              {values.map(
                (value, at) =>
                  !!value && (
                    <i key={at} class={`series-${at}`} style={{ height: `${(100 * value) / top}%` }} />
                  ),
              )}
              {values.includes(null) && <i class="unknown" />}
              {(bars.length - 1 - index) % step === 0 && <span class="bar-label">{label}</span>}
            </div>
          ))}
          {pointed !== undefined && bars[pointed] && (
            <div class={`readout ${pointed < bars.length / 2 ? 'right' : 'left'}`}>
              <strong>{bars[pointed].label}</strong>
              {bars[pointed].values.map(
                (value, at) =>
                  value !== 0 && (
                    <p key={at}>
                      <i class={`swatch series-${at}`} /> <span>{series[at]}</span> {show(value)}
                    </p>
                  ),
              )}
              {bars[pointed].values.every((value) => value === 0) && <p class="muted">Nothing</p>}
            </div>
          )}
        </div>
      </div>
      <ul class="legend" aria-hidden="true">
        {series.map((name, at) => (
          <li key={name}>
            <i class={`swatch series-${at}`} /> {name}
          </li>
        ))}
        {unknown && (
          <li>
            <i class="swatch unknown" /> price unknown
          </li>
        )}
      </ul>
      <div class="offscreen">
        <table aria-label={`${title} over time`}>
          <tr>
            {['Time', ...series].map((name) => (
              <th key={name}>{name}</th>
            ))}
          </tr>
          {bars
            .filter(({ values }) => values.some((value) => value !== 0))
            .map(({ label, values }) => (
              <tr key={label}>
                <th scope="row">{label}</th>
                {values.map((value, at) => (
                  <td key={at}>{show(value)}</td>
                ))}
              </tr>
            ))}
        </table>
      </div>
    </div>
  );
}
