import { MillraceError } from '../../errors.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import type { Compression } from '../compression.ts';
import { COMPRESSORS, type Compressor } from './compressors.ts';
import type { Group } from './groups.ts';
import type { Assembler, Piece, ShardFormat } from './shard-format.ts';

/** No record is larger than its piece, so `Dataset.load` accepts records of this size. */
export const MAX_PIECE_BYTES = 1024 * 1024 * 1024;

/** A group as it will lie in the file. */
export interface Encoded {
  /** What the format made. Its bytes are left out if they were compressed. */
  readonly piece: Piece;
  readonly compressed?: Piece;
}

const NO_BYTES = new Uint8Array();

/** A format with its compression. */
export class ShardEncoder {
  readonly extension: string;
  readonly #format: ShardFormat;
  readonly #compression: Compression | undefined;
  readonly #compressor: Compressor;

  constructor(format: ShardFormat, compression: Compression | undefined) {
    this.#format = format;
    this.#compression = compression;
    this.#compressor = COMPRESSORS[format.compressions ? 'none' : (compression ?? 'none')];
    this.extension = format.extension + this.#compressor.extension;
  }

  /** Runs on any thread. */
  async encode({ elements, first }: Group, spec: ElementSpec): Promise<Encoded> {
    const compression = this.#compression;
    const piece = await this.#format.encode(elements, { first, spec, compression });
    if (piece.bytes.length > MAX_PIECE_BYTES) {
      const index = first + elements.length - 1;
      const message = `Element ${index} is too large: a record may take ${MAX_PIECE_BYTES} bytes.`;
      throw new MillraceError('ERR_LIMIT', message, { index });
    }
    if (this.#compressor === COMPRESSORS.none) return { piece };
    const compressed = await this.#compressor.compress(piece.bytes);
    return { piece: { ...piece, bytes: NO_BYTES }, compressed };
  }

  /** Begins a shard, whose bytes go to `append` in order. */
  async begin(append: (bytes: Uint8Array) => Promise<void>): Promise<ShardFile> {
    const compressor = this.#compressor;
    const inner: Assembler<Piece> | undefined = await this.#format.assemble?.();
    const outer = compressor.assemble?.();
    const put = (piece: Piece): Promise<void> => {
      outer?.add(piece);
      return append(piece.bytes);
    };
    const frame = async (bytes = NO_BYTES as Uint8Array): Promise<void> => {
      if (bytes.length > 0) await put(await compressor.compress(bytes));
    };
    await append(outer?.head ?? NO_BYTES);
    await frame(inner?.head);
    return {
      add({ piece, compressed }) {
        inner?.add(piece);
        return put(compressed ?? piece);
      },
      async end() {
        await frame(inner?.tail());
        await append(outer?.tail() ?? NO_BYTES);
      },
    };
  }
}

/** One shard in the making. */
export interface ShardFile {
  add(encoded: Encoded): Promise<void>;
  end(): Promise<void>;
}
