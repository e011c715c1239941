import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Writable } from 'node:stream';
import { fileURLToPath } from 'node:url';
import { Interruption } from '../../src/cli/failure.ts';
import { Terminal, type Output } from '../../src/cli/output/terminal.ts';
import { execute } from '../../src/cli/program.ts';
import { Dataset } from '../../src/index.ts';

/** What a test's pipeline may do to the command that runs it. */
export interface Controls {
  interrupt(this: void): void;
  readonly stdout: Output;
}

export interface Result {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

interface Setting {
  /** Makes both streams a terminal. */
  readonly tty?: { readonly columns: number; readonly hasColors: boolean };
  /** Makes every write to stdout fail. */
  readonly stdoutError?: string;
  readonly onStderr?: (text: string) => void;
}

type Build = (controls: Controls, args: string[]) => unknown;

const builds: Build[] = [];
const controlsOf = new Map<string, Controls>();

/** This module is the pipeline of every command that runs in this process. */
export default ([id, ...args]: string[]): unknown => builds[Number(id)](controlsOf.get(id)!, args);

/** The module and argument by which a command gets what `build` gives. */
export function pipeline(build: Build): [module: string, id: string] {
  return [fileURLToPath(import.meta.url), String(builds.push(build) - 1)];
}

// Commands work in the current folder.
const home = realpathSync(mkdtempSync(join(tmpdir(), 'millrace-cli-')));
process.chdir(home);
process.once('exit', () => rmSync(home, { recursive: true, force: true }));
delete process.env.TERM;

/** Carries out a command line in this process. */
export async function millrace(args: readonly string[], setting: Setting = {}): Promise<Result> {
  const { tty, stdoutError, onStderr } = setting;
  const written = { stdout: '', stderr: '' };
  const [stdout, stderr] = (['stdout', 'stderr'] as const).map((name) => {
    const stream = new Writable({
      write(chunk: Buffer, _, done) {
        const code = name === 'stdout' ? stdoutError : undefined;
        if (code !== undefined) return done(Object.assign(new Error(code), { code }));
        written[name] += chunk.toString();
        if (name === 'stderr') onStderr?.(chunk.toString());
        done();
      },
    });
    const { columns, hasColors } = tty ?? {};
    return tty
      ? Object.assign(stream, { isTTY: true, columns, hasColors: () => hasColors! })
      : stream;
  });
  const signals = new AbortController();
  const id = args[args.indexOf(fileURLToPath(import.meta.url)) + 1];
  controlsOf.set(id, { interrupt: () => signals.abort(new Interruption(130)), stdout });
  const terminal = new Terminal({ stdout, stderr, trapSignals: () => signals.signal });
  return { code: await execute(args, terminal), ...written };
}

/** The same under `--json`. */
export async function json<T = Record<string, unknown>>(
  args: readonly string[],
): Promise<Result & { data: T }> {
  const result = await millrace(['--json', ...args]);
  return { ...result, data: JSON.parse(result.stdout) as T };
}

export const lines = (...texts: string[]): string => texts.map((text) => `${text}\n`).join('');

export const never = (): Promise<never> => new Promise(() => undefined);

/** Counts up to `length`. It calls `pause` only once the consumer has had the first `count`. */
export function pausingAfter(count: number, length: number, pause: () => unknown): Dataset<number> {
  const next = Dataset.of(count).map(async (x) => (await pause(), x));
  return Dataset.range(count)
    .concat(next)
    .concat(Dataset.range(count + 1, length));
}

/** Markup, quotes, a terminal's orders, a line break and a change of direction. */
export const AWKWARD_NAME = '<img src=x onerror="alert(1)">&amp;</style>\u001B[2J\u009B\n\u202E';
/** That name as it is shown. */
export const AWKWARD_SHOWN =
  '<img src=x onerror="alert(1)">&amp;</style>\\u001b[2J\\u009b\\n\\u202e';

export const hasControls = (text: string): boolean =>
  /[\p{Control}\p{Bidi_Control}]/u.test(text.replaceAll('\n', ''));
