import { extname } from 'node:path';

/**
 * millrace's own kernels, by the names that stored pipelines hold. A name and the form of its `args`
 * may never change, while its module, given from `src/`, may move.
 */
const PLACES: Readonly<Record<string, readonly [module: string, exported: string]>> = {
  decodeImage: ['kernels/image/decode', 'decode'],
  encodeExample: ['kernels/example/encode-kernel', 'encode'],
  graphCall: ['tensorflow/kernels', 'callFunction'],
  graphCast: ['tensorflow/datasets/helpers', 'castInt64'],
  graphFile: ['tensorflow/datasets/readers', 'openFile'],
  graphFirstRound: ['tensorflow/datasets/helpers', 'checkFirstRound'],
  graphJoin: ['tensorflow/datasets/helpers', 'joinComponents'],
  graphPath: ['tensorflow/datasets/helpers', 'decodePath'],
  graphSkip: ['tensorflow/datasets/helpers', 'isPast'],
  parseExample: ['kernels/example/parse', 'parse'],
  parseSequenceExample: ['kernels/example/parse', 'parseSequence'],
  tokenize: ['kernels/text/split', 'split'],
};

const OWN_FOLDER = new URL('..', import.meta.url);
const EXTENSION = extname(new URL(import.meta.url).pathname);

export const isOwnModule = (moduleUrl: string): boolean => moduleUrl.startsWith(OWN_FOLDER.href);

/** Only those that a pipeline uses are imported. */
export const BUILT_IN_KERNELS = Object.entries(PLACES).map(([name, [module, exported]]) => ({
  name,
  moduleUrl: new URL(module + EXTENSION, OWN_FOLDER).href,
  exported,
}));
