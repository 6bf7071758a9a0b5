import { placesOf } from '../places.ts';
import { runCli } from './program.ts';

// A reader that leaves early, as `head` does, is no reason to lose a run.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

void runCli(process.argv.slice(2), placesOf(process.env)).then((code) => {
  // Exit only once a slow pipe has taken everything.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(code)));
});
