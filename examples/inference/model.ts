import { encodeModel } from '../support/onnx.ts';

const PALETTE = {
  black: [0, 0, 0],
  grey: [128, 128, 128],
  white: [255, 255, 255],
  red: [220, 40, 40],
  orange: [240, 130, 20],
  green: [40, 160, 60],
  blue: [30, 90, 220],
};

export const LABELS = Object.keys(PALETTE);

/** A softmax over squared distances, divided by this, is one linear layer. */
const SPREAD = 2000;
const colours = Object.values(PALETTE);

/**
 * Stands in for your `.onnx` file. From `image`, float32 of shape [n, 3, height, width], it gives
 * each picture's `mean` colour, and its `scores` for being nearest to each colour of the palette.
 */
export const model = encodeModel({
  inputs: { image: 'float32' },
  outputs: { mean: 'float32', scores: 'float32' },
  weights: [
    {
      name: 'kernel',
      shape: [3, colours.length],
      values: [0, 1, 2].flatMap((channel) => colours.map((rgb) => (2 * rgb[channel]) / SPREAD)),
    },
    {
      name: 'bias',
      shape: [colours.length],
      values: colours.map((rgb) => -(Math.hypot(...rgb) ** 2) / SPREAD),
    },
  ],
  nodes: [
    { op: 'GlobalAveragePool', inputs: ['image'], outputs: ['pooled'] },
    { op: 'Flatten', inputs: ['pooled'], outputs: ['mean'] },
    { op: 'Gemm', inputs: ['mean', 'kernel', 'bias'], outputs: ['logits'] },
    { op: 'Softmax', inputs: ['logits'], outputs: ['scores'] },
  ],
});
