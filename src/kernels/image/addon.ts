import { fileURLToPath } from 'node:url';
import { allocateOwned } from '../../tensor/dtypes.ts';
import { Tensor } from '../../tensor/tensor.ts';
import { optionalPackage } from '../optional.ts';
import type { StoredImage, View } from './geometry.ts';
import type { ImageDType, Settings } from './options.ts';
import { shrinkOf } from './reduction.ts';
import { CHANNELS, shapeOf } from './shape.ts';

/** What native/addon.c exports. */
export interface Addon {
  /** Fills the whole target and gives true, or gives false if anything is amiss. */
  decode(jpeg: Uint8Array, plan: Plan, target: Float32Array | Uint8Array): boolean;
  /** The SHA-256 of the files that it was built from. */
  readonly sourceDigest: string;
}

export interface Plan extends Pick<Settings, 'mean' | 'std'> {
  readonly width: number;
  readonly height: number;
  readonly view: View;
  readonly shrink: number;
  readonly isPlanar: boolean;
}

/** A call holds up its thread, so a larger image is left to sharp, which has threads of its own. */
export const MAX_ADDON_PIXELS = 1 << 26;

export const loadAddon = optionalPackage<Addon>(
  fileURLToPath(
    new URL(`./prebuilt/jpeg-${process.platform}-${process.arch}.node`, import.meta.url),
  ),
);

/** Gives undefined for a JPEG with any flaw. The other decoders judge whether it has lost pixels. */
export function decodeWithAddon(
  addon: Addon,
  jpeg: Buffer,
  { width, height }: StoredImage,
  view: View,
  settings: Settings,
): Tensor<ImageDType> | undefined {
  const { dtype, layout, mean, std, size } = settings;
  const data = allocateOwned(dtype, size[0] * size[1] * CHANNELS) as Float32Array | Uint8Array;
  const plan = {
    width,
    height,
    view,
    shrink: shrinkOf(view),
    isPlanar: layout === 'chw',
    mean,
    std,
  };
  return addon.decode(jpeg, plan, data) ? new Tensor(dtype, data, shapeOf(settings)) : undefined;
}
