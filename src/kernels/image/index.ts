import type { Awaitable } from '../../awaitable.ts';
import type { Tensor } from '../../tensor/tensor.ts';
import type { Kernel } from '../kernel.ts';
import { decode } from './decode.ts';
import type { ImageInput } from './input.ts';
import { checkOptions, type DecodeImageOptions, type ImageDType } from './options.ts';

export type { DecodeImageOptions, ImageDType, ImageInput };

/** What `decodeImage` returns. Its options are already bound, so it takes no `with`. */
export type ImageDecoder<D extends ImageDType = 'float32'> = Kernel<
  ImageInput,
  Awaitable<Tensor<D>>,
  never
>;

/**
 * Makes a kernel that turns an image's path or bytes into an upright RGB tensor: cropped, resized,
 * perhaps flipped, and normalised. Give it to `map`, or call it in a kernel of your own as
 * `await decode(path, context)`.
 */
export function decodeImage<D extends ImageDType = 'float32'>(
  options: DecodeImageOptions<D>,
): ImageDecoder<D> {
  return decode.with(checkOptions(options)) as ImageDecoder<D>;
}
