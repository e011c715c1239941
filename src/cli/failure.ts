import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inspect } from 'node:util';
import { messageOf, MillraceError, summarizeCause } from '../errors.ts';
import type { Terminal } from './output/terminal.ts';
import { styled } from './output/text.ts';

export const ExitCode = { done: 0, failed: 1, misused: 2 } as const;

/** A mistake on the command line, or in what a module exports. */
export class UsageError extends Error {
  override readonly name = 'UsageError';
  readonly code = 'ERR_USAGE';
}

/** The reason that a signal gives for stopping. */
export class Interruption extends Error {
  readonly exitCode: number;

  constructor(exitCode: number) {
    super('Interrupted.');
    this.exitCode = exitCode;
  }
}

/** The same error, with a line on what to do about it. */
export function withAdvice(thrown: unknown, advice: string): MillraceError {
  const own = thrown instanceof MillraceError ? thrown : undefined;
  const message = `${messageOf(thrown)}\n${advice}`;
  return new MillraceError(own?.code ?? 'ERR_INVALID_ARGUMENT', message, own ?? { cause: thrown });
}

const OWN_FOLDER = fileURLToPath(new URL('..', import.meta.url));
const FRAME = /^\s+at (?:async )?(?:.*? \()?((?:file:|\/|[A-Za-z]:\\).*?):(\d+):\d+\)?$/gm;

/** The innermost line of the user's own code that an error passed through. */
function siteOf(thrown: unknown): string | undefined {
  const { stack } = Object(thrown) as { stack?: unknown };
  for (const [, file, line] of String(stack).matchAll(FRAME)) {
    const path = file.startsWith('file:') ? fileURLToPath(file) : file;
    if (path.startsWith(OWN_FOLDER) || path.includes('node_modules')) continue;
    return `${relative('.', path)}:${line}`;
  }
  return undefined;
}

/** An error as `--json` gives it. */
export function describeError(thrown: unknown) {
  const { code = null, message } = summarizeCause(thrown);
  const { node, index, source, cause }: Partial<MillraceError> =
    thrown instanceof MillraceError ? thrown : {};
  return {
    code,
    message,
    node: node ?? null,
    index: index ?? null,
    source: source ?? null,
    cause: cause === undefined ? null : summarizeCause(cause),
  };
}

/** Tells the user what went wrong, and gives the exit code. */
export async function reportFailure(thrown: unknown, terminal: Terminal): Promise<number> {
  const [first, ...rest] = messageOf(thrown).split('\n');
  const site = siteOf((thrown instanceof MillraceError && thrown.cause) || thrown);
  terminal.note([styled(['bold', 'red'], 'error: '), first], ...rest);
  if (terminal.showsStacks) terminal.note(...inspect(thrown).split('\n'));
  else if (site !== undefined) terminal.note(styled('dim', `It was thrown in ${site}.`));
  await terminal.result({ error: describeError(thrown) }, () => []);
  if (thrown instanceof Interruption) return thrown.exitCode;
  return thrown instanceof UsageError ? ExitCode.misused : ExitCode.failed;
}
