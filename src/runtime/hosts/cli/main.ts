import './no-jit.ts';
import { errnoOf, PlntError } from '../../protocol/errors.ts';
import { placesOf } from '../places.ts';
import { runCli } from './program.ts';
import { printError } from './terminal.ts';

let unwritten: Error | undefined;

// Output that fails is no reason to lose a run. Nor is it a fault that a reader leaves early, as `head` does.
process.stderr.on('error', () => {});
process.stdout.on('error', (error: Error) => {
  if (errnoOf(error) !== 'EPIPE') unwritten ??= error;
});

/** Resolves once a slow pipe has taken everything, and any failure has been reported. */
function drained(stream: NodeJS.WriteStream): Promise<void> {
  return new Promise((resolve) => stream.write('', () => process.nextTick(resolve)));
}

async function main(): Promise<number> {
  const code = await runCli(process.argv.slice(2), placesOf(process.env));
  await drained(process.stdout);
  if (!unwritten) return code;
  const cause = `Standard output is incomplete: ${unwritten.message}.`;
  throw new PlntError('unavailable', cause, 'Check that it goes to a place with room.');
}

function fail(error: unknown): number {
  const gone = (error as NodeJS.ErrnoException).syscall === 'uv_cwd';
  printError(
    gone ? new PlntError('invalid', 'The current folder no longer exists.', 'Change to another.') : error,
  );
  return 1;
}

void main()
  .catch(fail)
  .then((code) => drained(process.stderr).then(() => process.exit(code)));
