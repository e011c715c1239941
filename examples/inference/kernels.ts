import { kernel } from 'millrace';
import { decodeImage } from 'millrace/image';

const decode = decodeImage({ size: [224, 224], layout: 'chw' });

/** Runs on every core. The mean colour stands in for your model's answer. */
export const describe = kernel(import.meta.url, async (path: string, context) => {
  const { data } = await decode(path, context);
  const pixels = data.length / 3;
  const [red, green, blue] = [0, 1, 2].map((channel) => {
    const plane = data.subarray(channel * pixels, (channel + 1) * pixels);
    return Math.round(plane.reduce((sum, value) => sum + value) / pixels);
  });
  return { path, red, green, blue };
});
