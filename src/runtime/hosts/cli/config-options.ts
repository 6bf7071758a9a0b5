import { type Command, InvalidArgumentError } from 'commander';
import type { Config } from '../../protocol/bundles.ts';

export interface ConfigOptions {
  config?: Config;
  configJson?: Config;
}

/** Collects an option that is given as `name=value`, any number of times. */
export function pairs<T>(
  read: (value: string) => T,
): (pair: string, earlier?: Record<string, T>) => Record<string, T> {
  return (pair, earlier) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
    return { ...earlier, [pair.slice(0, at)]: read(pair.slice(at + 1)) };
  };
}

function readJsonValue(value: string): unknown {
  try {
    return JSON.parse(value);
  } catch {
    throw new InvalidArgumentError('The value is not JSON. For plain text, use --config.');
  }
}

export function withConfigOptions(command: Command): Command {
  return command
    .option('--config <name=text>', "set a text in the agent's config (repeatable)", pairs(String))
    .option(
      '--config-json <name=json>',
      'set a number, list or other value (repeatable)',
      pairs(readJsonValue),
    );
}

export const configOf = ({ config, configJson }: ConfigOptions): Config => ({ ...config, ...configJson });
