import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { ExecutionContext } from 'ava';
import sharp, { type Region, type Sharp } from 'sharp';
import type { Context } from '../../../src/graph/context.ts';

export type Size = readonly [height: number, width: number];

/** The tolerance that docs/images.md states, in levels of 0 to 255. */
export const TOLERANCE = { mean: 2.5, max: 32 } as const;

/** The platform that native/prebuilt has a binary for. */
export const HAS_ADDON = process.platform === 'linux' && process.arch === 'x64';

export function noise(x: number, y: number, channel: number): number {
  return Math.imul(x * 131 + y * 7919 + channel + 1, 0x9e3779b1) >>> 24;
}

export function paint(
  [height, width]: Size,
  sample: (x: number, y: number, channel: number) => number,
  channels: 1 | 2 | 3 | 4 = 3,
): Sharp {
  const pixels = Buffer.alloc(width * height * channels);
  let offset = 0;
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      for (let channel = 0; channel < channels; channel++) pixels[offset++] = sample(x, y, channel);
    }
  }
  return sharp(pixels, { raw: { width, height, channels } });
}

/** Waves and hard edges with no symmetry, so that any shift, flip or swap of channels shows. */
export function scene(size: Size): Sharp {
  return paint(size, (x, y, channel) => {
    const wave = Math.sin(x / (5 + 3 * channel) + y / 13) + Math.cos((x * y) / 2000 + channel);
    return 100 + 40 * wave + (x % 47 < 20 && y % 31 < 12 ? 60 : 0);
  });
}

/** What sharp makes of a window of an image. */
export function reference(image: Buffer, [height, width]: Size, window?: Region): Promise<Buffer> {
  const upright = sharp(image, { ignoreIcc: true }).autoOrient();
  return (window ? upright.extract(window) : upright)
    .resize(width, height, { fit: 'fill', kernel: 'linear', fastShrinkOnLoad: false })
    .removeAlpha()
    .raw()
    .toBuffer();
}

export function assertClose(
  t: ExecutionContext,
  actual: ArrayLike<number>,
  expected: ArrayLike<number>,
  tolerance: { readonly mean: number; readonly max: number } = TOLERANCE,
): void {
  t.is(actual.length, expected.length);
  let sum = 0;
  let max = 0;
  for (let i = 0; i < actual.length; i++) {
    const difference = Math.abs(actual[i] - expected[i]);
    sum += difference;
    max = Math.max(max, difference);
  }
  const mean = sum / actual.length;
  t.true(mean <= tolerance.mean && max <= tolerance.max, `mean difference ${mean}, largest ${max}`);
}

/** A context that gives these draws, takes them off the list, and allows no more. */
export function drawing(draws: number[]): Context {
  const random = (): number => {
    const draw = draws.shift();
    if (draw === undefined) throw new Error('One draw too many.');
    return draw;
  };
  const { signal } = new AbortController();
  return { index: 0, epoch: 0, args: undefined, state: undefined, signal, random };
}

export function temporaryFolder(t: ExecutionContext): string {
  const folder = mkdtempSync(join(tmpdir(), 'millrace-image-'));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

export function temporaryFile(t: ExecutionContext, bytes: Uint8Array | string): string {
  const path = join(temporaryFolder(t), 'photo.jpg');
  writeFileSync(path, bytes);
  return path;
}
