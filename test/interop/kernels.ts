import { kernel } from '../../src/index.ts';

export const LENGTH = 20_000;

export const wide = kernel(import.meta.url, (x: number) => ({
  xs: new Float32Array(LENGTH).fill(x),
}));
