import { type Command, InvalidArgumentError } from 'commander';
import { plural } from '../../protocol/format.ts';
import { toMarkdown } from '../../protocol/markdown.ts';
import type { SessionSummary } from '../../protocol/transcript.ts';
import type { Cli } from './cli.ts';
import { describeEvent } from './describe-event.ts';
import { describePending } from './describe-review.ts';
import { inform, oneLine, paint, plain, print, printJson, printTable } from './terminal.ts';

function readCount(text: string): number {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError('Give a whole number above 0.');
  return Number(text);
}

function rowOf({
  session_id,
  updated_at,
  running,
  pending,
  title,
  workspace,
  scripted,
}: SessionSummary): string[] {
  // Swedish dates read as ISO dates do, and are in local time.
  const when = new Date(updated_at * 1000).toLocaleString('sv').slice(0, 16);
  const state = running ? 'running' : pending ? `${plural(pending, 'file')} to review` : '';
  return [
    session_id,
    when,
    state,
    `${scripted ? '(scripted demo) ' : ''}${oneLine(title, 50)}`,
    oneLine(workspace ?? ''),
  ];
}

export function addSessionCommands(program: Command, { call, fail }: Cli): void {
  program
    .command('sessions')
    .description('list sessions, the latest first')
    .option('--limit <count>', 'how many', readCount, 30)
    .option('--search <words>', 'only those whose title, messages or replies hold all the words')
    .option('--json', 'print them as JSON')
    .action(async ({ limit, search, json }: { limit: number; search?: string; json?: boolean }) => {
      const { sessions } = await call('list_sessions', { limit, query: search });
      if (json) printJson({ sessions });
      else if (!sessions.length)
        inform(search ? 'No session matches.' : 'No sessions yet. Start one with: plnt ask "your request"');
      else printTable([['ID', 'LAST USED', 'STATE', 'TITLE', 'WORKSPACE'], ...sessions.map(rowOf)]);
    })
    .command('delete')
    .description('delete a session, with its pending changes')
    .argument('<id>')
    .action(async (session_id: string) => {
      await call('delete_session', { session_id });
      print(`Deleted ${session_id}.`);
    });

  program
    .command('show')
    .description('print a session')
    .argument('<id>')
    .option('--json', 'print the transcript')
    .option('--markdown', 'print it as Markdown')
    .action(async (session_id: string, { json, markdown }: { json?: boolean; markdown?: boolean }) => {
      if (json) return printJson(await call('transcript', { session_id }));
      if (markdown) return print(plain(toMarkdown(await call('transcript', { session_id })).trimEnd()));
      const { workspace, scripted, running, pending } = await call('get_session', { session_id });
      print(paint('dim', plain(`session ${session_id}${workspace ? ` in ${workspace}` : ''}`)));
      if (scripted) print(paint('yellow', 'This is the scripted demo: no real model took part.'));
      for (const event of (await call('events', { session_id })).events) {
        if (event.kind === 'user_message')
          print(`\n${paint('bold', plain(event.payload.text.trim()).replace(/^/gm, '> '))}\n`);
        else if (event.kind === 'assistant_message') print(`\n${plain(event.payload.text)}\n`);
        else describeEvent(event).forEach(print);
      }
      if (running) print('Still running.');
      if (pending) print(describePending((await call('changes', { session_id })).files, session_id));
    });

  program
    .command('kill')
    .description("stop a session's run, in whichever process it is")
    .argument('<id>')
    .action(async (session_id: string) => {
      if ((await call('kill', { session_id })).killed) return print(`Stopping ${session_id}.`);
      inform(`Session ${session_id} is not running.`);
      fail();
    });
}
