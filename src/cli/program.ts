import { createRequire } from 'node:module';
import { Command, CommanderError } from 'commander';
import { addCheckpoint } from './commands/checkpoint.ts';
import { addExplain } from './commands/explain.ts';
import { addHead } from './commands/head.ts';
import { addProfile } from './commands/profile.ts';
import { addRun } from './commands/run.ts';
import { addWorker } from './commands/worker.ts';
import { ExitCode, reportFailure, UsageError } from './failure.ts';
import type { Terminal } from './output/terminal.ts';

/** Each file declares its command's flags, and imports the code that does the work only if it is run. */
const COMMANDS = [addRun, addExplain, addHead, addProfile, addCheckpoint, addWorker];

const ABOUT_PIPELINES = `
A pipeline is a JavaScript or TypeScript module. Its default export is a dataset,
or a function from the list of remaining arguments to one. Put -- before those
that begin with a dash.`;

function createProgram(terminal: Terminal): Command {
  const { version } = createRequire(import.meta.url)('millrace/package.json') as {
    version: string;
  };
  const program = new Command('millrace')
    .description('Runs, inspects and profiles input pipelines.')
    .version(version)
    .option('--json', 'print the result, or the error, as JSON')
    .option('--debug', 'show the stack trace of an error')
    .on('option:json', () => terminal.useJson())
    .on('option:debug', () => (terminal.showsStacks = true))
    .addHelpText('after', ABOUT_PIPELINES)
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => terminal.print(...text.trimEnd().split('\n')),
      writeErr: (text) => terminal.note(...text.trimEnd().split('\n')),
      outputError: () => undefined,
    })
    .exitOverride();
  for (const add of COMMANDS) add(program, terminal);
  return program;
}

/** Carries out a command line, and gives its exit code once all of its output has been written. */
export async function execute(args: readonly string[], terminal: Terminal): Promise<number> {
  try {
    await createProgram(terminal).parseAsync(args, { from: 'user' });
  } catch (thrown) {
    terminal.exitCode = await (thrown instanceof CommanderError
      ? reportRefusal(thrown, terminal)
      : reportFailure(thrown, terminal));
  }
  await terminal.flush();
  return terminal.exitCode;
}

/** The parser also throws once it has shown the help or the version. */
async function reportRefusal(refusal: CommanderError, terminal: Terminal): Promise<number> {
  if (refusal.exitCode === 0) return ExitCode.done;
  if (refusal.code === 'commander.help') return ExitCode.misused;
  const problem = refusal.message.replace(/^error: (.)/, (_, first: string) => first.toUpperCase());
  const advice =
    refusal.code === 'commander.unknownOption'
      ? '\nIf it is for the pipeline, put -- before it.'
      : '';
  return reportFailure(new UsageError(problem + advice), terminal);
}
