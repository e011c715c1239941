import { kernel } from 'millrace';
import { decodeImage } from 'millrace/image';

const decode = decodeImage({ size: [224, 224], layout: 'chw' });

/** Runs on every core. */
export const load = kernel(import.meta.url, async (path: string, context) => ({
  path,
  image: await decode(path, context),
}));
