import { basename } from 'node:path';
import type { MillraceError, NumericDType, Tensor } from 'millrace';

interface PhotoBatch {
  readonly path: Tensor<'string'>;
  readonly index: Tensor<NumericDType>;
}

const BAR_WIDTH = 20;
const ERASE_LINE = '\r\u001B[K';

/** A bar in a terminal, and a plain line for each batch anywhere else. */
export class Progress {
  readonly #total: number;
  readonly #start = performance.now();
  #images = 0;
  #hasBar = false;

  constructor(total: number) {
    this.#total = total;
  }

  show(batchNumber: number, { path, index }: PhotoBatch): void {
    this.#images += path.data.length;
    // The index also counts bad photos, and those of earlier runs.
    const done = Number(index.data.at(-1)) + 1;
    const rate = Math.round((1000 * this.#images) / (performance.now() - this.#start));
    const text = `batch ${batchNumber}  ${done}/${this.#total} photos  ${rate} images/s`;
    if (!process.stdout.isTTY) return console.log(`${text}  ${basename(path.data.at(-1)!)}`);

    const bar = '█'.repeat(Math.floor((BAR_WIDTH * done) / this.#total)).padEnd(BAR_WIDTH, '░');
    // A line that wraps cannot be erased.
    process.stdout.write(ERASE_LINE + `${bar}  ${text}`.slice(0, process.stdout.columns || 80));
    this.#hasBar = true;
  }

  skip(error: MillraceError): void {
    if (this.#hasBar) process.stdout.write(ERASE_LINE);
    this.#hasBar = false;
    console.error(`Skipped: ${error.message}`);
  }

  end(): void {
    if (this.#hasBar) process.stdout.write('\n');
  }
}
