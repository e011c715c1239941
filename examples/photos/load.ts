import { kernel } from 'millrace';
import { decodeImage } from 'millrace/image';

const decode = decodeImage({
  size: [224, 224],
  randomFlip: true,
  // ImageNet's statistics, which most pretrained models expect.
  mean: [123.675, 116.28, 103.53],
  std: [58.395, 57.12, 57.375],
});

/** A kernel runs on every core. It is exported so that the pool's threads can import it. */
export const load = kernel(import.meta.url, async (path: string, context) => ({
  path,
  index: context.index,
  image: await decode(path, context),
}));
