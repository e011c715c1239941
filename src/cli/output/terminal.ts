import type { Writable } from 'node:stream';
import type { WriteStream } from 'node:tty';
import { spellJson } from './json.ts';
import { render, type Text } from './text.ts';

export type Output = Writable & Partial<Pick<WriteStream, 'isTTY' | 'columns' | 'hasColors'>>;

/** What a command needs of its process. */
export interface Host {
  readonly stdout: Output;
  readonly stderr: Output;
  /** From now on SIGINT and SIGTERM abort this signal with an `Interruption`, and a second one kills. */
  trapSignals(): AbortSignal;
}

const ERASE_LINE = '\r\u001B[K';
const PIECE_LENGTH = 65_536;

/** One of the two streams. It keeps the real `write`, since the stream's own is replaced. */
class Outlet {
  /** Why nothing more can be written. */
  error: NodeJS.ErrnoException | undefined;
  readonly stream: Output;
  readonly write: Output['write'];

  constructor(stream: Output) {
    this.stream = stream.on('error', (error) => (this.error ??= error));
    this.write = stream.write.bind(stream);
  }

  writeLines(lines: readonly Text[]): void {
    const hasColors = this.stream.hasColors?.() ?? false;
    this.write(lines.map((line) => `${render(line, hasColors)}\n`).join(''));
  }

  /** Resolves once this and everything before it has left the process, or has failed to. */
  send(text: string): Promise<void> {
    return new Promise((resolve) => {
      this.write(text, (error) => resolve(void (this.error ??= error ?? undefined)));
    });
  }
}

/** Results go to stdout, and everything else to stderr. No control character in them gets through. */
export class Terminal {
  /** For a command that ends without an error, and yet has not succeeded. */
  exitCode = 0;
  showsStacks = false;
  readonly trapSignals: Host['trapSignals'];
  readonly #stdout: Outlet;
  readonly #stderr: Outlet;
  #isJson = false;
  #isStdoutReserved = false;
  #hasStatus = false;

  constructor(host: Host) {
    this.trapSignals = () => host.trapSignals();
    this.#stdout = new Outlet(host.stdout);
    this.#stderr = new Outlet(host.stderr);
    for (const outlet of [this.#stdout, this.#stderr]) this.#intercept(outlet);
  }

  get isJson(): boolean {
    return this.#isJson;
  }

  /** Whether what is printed goes nowhere, as after `| head` has had enough. */
  get isClosed(): boolean {
    return this.#stdout.error !== undefined;
  }

  /** The room for a status, or undefined where a line cannot be drawn again. */
  get statusWidth(): number | undefined {
    const { isTTY, columns } = this.#stderr.stream;
    return isTTY && process.env.TERM !== 'dumb' ? (columns || 80) - 1 : undefined;
  }

  useJson(): void {
    this.#isJson = true;
    this.reserveStdout();
  }

  /** Sends what the pipeline's own code prints to stderr, so that a program can read the result. */
  reserveStdout(): void {
    this.#isStdoutReserved = true;
  }

  print(...lines: Text[]): void {
    this.clearStatus();
    this.#stdout.writeLines(lines);
  }

  note(...lines: Text[]): void {
    this.clearStatus();
    this.#stderr.writeLines(lines);
  }

  /** Shows a line until anything else is written. It must fit `statusWidth`. */
  showStatus(line: string): void {
    this.#stderr.write(ERASE_LINE + render(line));
    this.#hasStatus = true;
  }

  clearStatus(): void {
    if (this.#hasStatus) this.#stderr.write(ERASE_LINE);
    this.#hasStatus = false;
  }

  /** Prints a command's outcome: `data` under `--json`, and otherwise the lines that describe it. */
  async result(data: object, describe: () => readonly Text[]): Promise<void> {
    this.clearStatus();
    if (this.#isJson) await this.#printJson(data);
    else this.#stdout.writeLines(describe());
  }

  /** Waits for the output to leave. A reader that has gone is no failure, but a full disk is. */
  async flush(): Promise<void> {
    await this.#stdout.send('');
    const { error } = this.#stdout;
    if (error !== undefined && error.code !== 'EPIPE' && this.exitCode === 0) {
      this.note(`error: Cannot print the result: ${error.message}`);
      this.exitCode = 1;
    }
    await this.#stderr.send('');
  }

  async #printJson(data: object): Promise<void> {
    let text = '';
    for (const piece of spellJson(data)) {
      text += piece;
      if (text.length < PIECE_LENGTH) continue;
      await this.#stdout.send(text);
      if (this.isClosed) return;
      text = '';
    }
    await this.#stdout.send(`${text}\n`);
  }

  /** The pipeline's code and the pool's threads write to the same streams. */
  #intercept(outlet: Outlet): void {
    outlet.stream.write = (...args: unknown[]): boolean => {
      this.clearStatus();
      const target = this.#isStdoutReserved ? this.#stderr : outlet;
      // A caller that is told to wait would listen on the wrong stream.
      return (Reflect.apply(target.write, undefined, args) as boolean) || target !== outlet;
    };
  }
}
