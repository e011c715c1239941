import type { Settings } from './options.ts';

export const CHANNELS = 3;

export function shapeOf({ layout, size }: Settings): number[] {
  return layout === 'hwc' ? [...size, CHANNELS] : [CHANNELS, ...size];
}
