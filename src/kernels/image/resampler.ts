import { allocateOwned, ARRAY_CLASSES } from '../../tensor/dtypes.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { entryBytesOf, MIN_TAPS, WEIGHT_SUM, writeFilter } from './filter.ts';
import type { View } from './geometry.ts';
import type { ImageDType, Settings } from './options.ts';
import { CHANNELS, shapeOf } from './shape.ts';
import { loadResampler } from './wasm.ts';

const PAGE_BYTES = 65_536;
/** The addresses that resample.wat reads the normalisation from. */
const MEAN = 0;
const FACTOR = 16;
/**
 * The source comes next, so that it stays put while the rest is laid out. The address is odd because
 * libjpeg-turbo writes aligned rows past the cache, which makes the whole decode a tenth slower.
 */
const SOURCE = 33;
/** A cache line, and more than a vector load or store runs past the end of its region. */
const MARGIN = 64;
/** The line has int16 samples, with 7 fractional bits. */
const LINE_PIXEL_BYTES = 2 * CHANNELS;
const SUM_UNIT = WEIGHT_SUM << 7;

/**
 * Crops, resizes, flips and normalises in WASM memory. A thread has one, so nothing may be awaited
 * between filling `source()` and calling `resample()`.
 */
export class Resampler {
  readonly #wasm = loadResampler();
  #memory = new DataView(this.#wasm.memory.buffer);
  #rowBytes = 0;
  #sourceEnd = SOURCE;

  /** Room for the RGB bytes of the next image, valid until the next call of either method. */
  source(width: number, height: number): Buffer {
    this.#rowBytes = width * CHANNELS;
    // Taps that weigh nothing can lie below the last row.
    this.#sourceEnd = SOURCE + this.#rowBytes * (height + MIN_TAPS - 1);
    this.#reserve(this.#sourceEnd);
    return Buffer.from(this.#memory.buffer, SOURCE, this.#rowBytes * height);
  }

  resample(view: View, settings: Settings): Tensor<ImageDType> {
    const { rows, columns } = view;
    const { dtype, layout } = settings;
    const rowEntryBytes = entryBytesOf(rows);
    const columnEntryBytes = entryBytesOf(columns);
    const length = rows.count * columns.count * CHANNELS;

    const rowTable = after(this.#sourceEnd);
    const columnTable = after(rowTable + rows.count * rowEntryBytes);
    const columnTableEnd = columnTable + columns.count * columnEntryBytes;
    const line = after(columnTableEnd);
    const lineEnd = line + (columns.end - columns.first) * LINE_PIXEL_BYTES;
    const staging = after(lineEnd);
    const stagingEnd = staging + columns.count * CHANNELS * Float32Array.BYTES_PER_ELEMENT;
    const result = after(stagingEnd);
    this.#reserve(after(result + length * ARRAY_CLASSES[dtype].BYTES_PER_ELEMENT));

    const memory = this.#memory;
    const rowBytes = this.#rowBytes;
    const corner = SOURCE + rows.first * rowBytes + columns.first * CHANNELS;
    writeFilter(memory, rowTable, rows, corner, rowBytes);
    writeFilter(memory, columnTable, columns, line, LINE_PIXEL_BYTES);
    writeNormalisation(memory, settings);

    const { blendRows, blendColumns, scatterFloats, scatterBytes } = this.#wasm;
    const scatter = dtype === 'float32' ? scatterFloats : scatterBytes;
    const isDirect = dtype === 'float32' && layout === 'hwc' && !view.transposed;
    const [rowStep, pixelStep, channelStep] = stepsOf(view, settings);
    for (let row = 0; row < rows.count; row++) {
      const target = result + row * rowStep;
      blendRows(rowTable + row * rowEntryBytes, rowEntryBytes, rowBytes, line, lineEnd);
      blendColumns(columnTable, columnEntryBytes, columnTableEnd, isDirect ? target : staging);
      if (!isDirect) scatter(staging, stagingEnd, target, pixelStep, channelStep);
    }

    const data = allocateOwned(dtype, length) as Float32Array | Uint8Array;
    data.set(new ARRAY_CLASSES[dtype](memory.buffer, result, length) as typeof data);
    return new Tensor(dtype, data, shapeOf(settings));
  }

  #reserve(bytes: number): void {
    const missing = bytes - this.#memory.byteLength;
    if (missing <= 0) return;
    this.#wasm.memory.grow(Math.ceil(missing / PAGE_BYTES));
    this.#memory = new DataView(this.#wasm.memory.buffer);
  }
}

/** The aligned address of the region that follows one ending at `end`. */
function after(end: number): number {
  return (Math.ceil(end / MARGIN) + 1) * MARGIN;
}

function writeNormalisation(memory: DataView, { mean, std }: Settings): void {
  for (let channel = 0; channel < CHANNELS; channel++) {
    memory.setFloat32(MEAN + 4 * channel, mean[channel] * SUM_UNIT, true);
    memory.setFloat32(FACTOR + 4 * channel, 1 / (std[channel] * SUM_UNIT), true);
  }
}

/** How many bytes apart the result keeps neighbouring stored rows, stored columns and channels. */
function stepsOf(
  { transposed }: View,
  { dtype, layout, size: [height, width] }: Settings,
): [row: number, pixel: number, channel: number] {
  const sample = ARRAY_CLASSES[dtype].BYTES_PER_ELEMENT;
  const across = layout === 'hwc' ? sample * CHANNELS : sample;
  const down = across * width;
  const channel = layout === 'hwc' ? sample : down * height;
  return transposed ? [across, down, channel] : [down, across, channel];
}
