import { ByteWriter } from 'hyparquet-writer/src/bytewriter.js';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { useDictionary } from 'hyparquet-writer/src/dictionary.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { Compress } from './codecs.ts';
import type { Chunk, LeafType, Levels, Position } from './fields.ts';
import type { PageHeader } from './metadata.ts';
import { encodePlain } from './plain.ts';
import { LEAF_ELEMENTS } from './schema.ts';

type PageKind = Omit<PageHeader, 'compressed_page_size' | 'uncompressed_page_size'>;

/** Lays column chunks end to end. A row group is small, so each is a single data page. */
export class ChunkWriter {
  readonly output = new ByteWriter();
  readonly #compress: Compress;

  constructor(compress: Compress) {
    this.#compress = compress;
  }

  write(position: Position, levels: Levels, type: LeafType, values: ArrayLike<unknown>): Chunk {
    const start = this.output.offset;
    const slots = levels.definitions.length;
    const page = new ByteWriter();
    writeLevels(page, levels.repetitions, position.repetition);
    writeLevels(page, levels.definitions, position.definition);

    let uncompressedBytes = 0;
    const { dictionary, indexes } = dictionaryOf(type, values);
    if (dictionary && indexes) {
      uncompressedBytes += this.#writePage(encodePlain(type, dictionary), {
        type: 'DICTIONARY_PAGE',
        dictionary_page_header: { num_values: dictionary.length, encoding: 'PLAIN' },
      });
      const width = bitsFor(Math.max(1, dictionary.length - 1));
      page.appendUint8(width);
      writeRleBitPackedHybrid(page, indexes, width);
    } else {
      page.appendBytes(encodePlain(type, values));
    }

    const dataStart = this.output.offset;
    uncompressedBytes += this.#writePage(page.getBytes(), {
      type: 'DATA_PAGE',
      data_page_header: {
        num_values: slots,
        encoding: dictionary ? 'RLE_DICTIONARY' : 'PLAIN',
        definition_level_encoding: 'RLE',
        repetition_level_encoding: 'RLE',
      },
    });
    return { start, dataStart, end: this.output.offset, slots, uncompressedBytes };
  }

  /** Gives the size that the page and its header would have without compression. */
  #writePage(bytes: Uint8Array, kind: PageKind): number {
    const start = this.output.offset;
    const compressed = this.#compress(bytes);
    writePageHeader(this.output, {
      ...kind,
      uncompressed_page_size: bytes.length,
      compressed_page_size: compressed.length,
    });
    const headerBytes = this.output.offset - start;
    this.output.appendBytes(compressed);
    return headerBytes + bytes.length;
  }
}

/** Floats get none because it would merge 0 and -0, and bytes because they seldom repeat. */
function dictionaryOf(
  type: LeafType,
  values: ArrayLike<unknown>,
): ReturnType<typeof useDictionary> {
  if (type === 'float32' || type === 'float64' || type === 'bytes') return {};
  return useDictionary(values as unknown[], LEAF_ELEMENTS[type].type!, undefined, undefined);
}

function writeLevels(page: ByteWriter, levels: Uint8Array, highest: number): void {
  if (highest === 0) return;
  const lengthAt = page.offset;
  page.appendUint32(0);
  const length = writeRleBitPackedHybrid(page, levels, bitsFor(highest));
  page.view.setUint32(lengthAt, length, true);
}

const bitsFor = (highest: number): number => 32 - Math.clz32(highest);
