import { invalidArgument, show, type MillraceError } from '../../errors.ts';

const CROPS = ['center', 'random', 'none'] as const;
const DTYPES = ['float32', 'uint8'] as const;
const LAYOUTS = ['hwc', 'chw'] as const;

export type ImageDType = (typeof DTYPES)[number];

export interface DecodeImageOptions<D extends ImageDType = ImageDType> {
  /** The result's `[height, width]`. */
  readonly size: readonly [height: number, width: number];
  /**
   * `'center'` (the default) and `'random'` place the largest window that has the proportions of
   * `size`. `'none'` stretches the whole image.
   */
  readonly crop?: (typeof CROPS)[number];
  /** Mirrors half of the images left to right. */
  readonly randomFlip?: boolean;
  /** Subtracted from values of 0 to 255: one number, or one each for red, green and blue. */
  readonly mean?: number | readonly number[];
  /** Divides what is left after `mean`: one number, or one each for red, green and blue. */
  readonly std?: number | readonly number[];
  /** `'float32'` by default. `'uint8'` takes no `mean` or `std`. */
  readonly dtype?: D;
  /** `'hwc'` (the default) gives the shape `[height, width, 3]`, `'chw'` `[3, height, width]`. */
  readonly layout?: (typeof LAYOUTS)[number];
  /** An image with more pixels fails before it is decoded. The default is 128 million. */
  readonly maxPixels?: number;
}

/** The options, checked and complete. They are plain data, since they travel to other threads. */
export interface Settings extends Required<DecodeImageOptions> {
  readonly mean: readonly number[];
  readonly std: readonly number[];
}

const DEFAULT_MAX_PIXELS = 128_000_000;
/** Keeps the result and its source well within the 2 GiB that signed addresses reach. */
const MAX_RESULT_PIXELS = 4096 * 4096;

export function checkOptions(options: DecodeImageOptions): Settings {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw invalidArgument(
      `decodeImage() takes options, but got ${show(options)}. ` +
        'Write const decode = decodeImage({ size: [224, 224] }), then map(decode).',
    );
  }
  const settings: Settings = {
    size: checkSize(options.size),
    crop: checkChoice('crop', options.crop, CROPS),
    randomFlip: checkChoice('randomFlip', options.randomFlip, [false, true]),
    mean: checkChannels('mean', options.mean ?? 0, 'a finite number', Number.isFinite),
    std: checkChannels('std', options.std ?? 1, 'a number above 0', isPositive),
    dtype: checkChoice('dtype', options.dtype, DTYPES),
    layout: checkChoice('layout', options.layout, LAYOUTS),
    maxPixels: checkMaxPixels(options.maxPixels ?? DEFAULT_MAX_PIXELS),
  };
  const unknown = Object.keys(options).find((name) => !Object.hasOwn(settings, name));
  if (unknown !== undefined) {
    throw invalidArgument(
      `decodeImage() has no option ${show(unknown)}. Use ${Object.keys(settings).join(', ')}.`,
    );
  }
  if (settings.dtype === 'uint8' && (options.mean ?? options.std) !== undefined) {
    throw invalidArgument(
      "decodeImage() cannot normalise into uint8. Leave out mean and std, or use dtype 'float32'.",
    );
  }
  return settings;
}

function checkSize(size: unknown): Settings['size'] {
  const [height, width, ...rest]: unknown[] = Array.isArray(size) ? size : [];
  if (!isCount(height) || !isCount(width) || rest.length > 0) {
    throw badOption('size', '[height, width] in whole pixels, such as [224, 224]', size);
  }
  if (height * width > MAX_RESULT_PIXELS) {
    throw badOption('size', `at most ${MAX_RESULT_PIXELS} pixels in all`, size);
  }
  return [height, width];
}

/** The first choice is the default. */
function checkChoice<T>(name: string, value: T | undefined, choices: readonly T[]): T {
  if (value === undefined) return choices[0];
  if (choices.includes(value)) return value;
  throw badOption(name, `one of ${choices.map(show).join(', ')}`, value);
}

function checkChannels(
  name: string,
  value: unknown,
  need: string,
  isValid: (value: unknown) => boolean,
): number[] {
  const channels: unknown[] = Array.isArray(value) ? [...value] : [value, value, value];
  if (channels.length === 3 && channels.every(isValid)) return channels as number[];
  throw badOption(name, `${need}, or a list of three for red, green and blue`, value);
}

function checkMaxPixels(value: unknown): number {
  if (isCount(value) || value === Infinity) return value;
  throw badOption('maxPixels', 'a whole number above 0, or Infinity', value);
}

function isPositive(value: unknown): value is number {
  return typeof value === 'number' && value > 0 && value < Infinity;
}

function isCount(value: unknown): value is number {
  return isPositive(value) && Number.isInteger(value);
}

function badOption(name: string, need: string, value: unknown): MillraceError {
  return invalidArgument(`decodeImage() needs ${name} to be ${need}, but got ${show(value)}.`);
}
