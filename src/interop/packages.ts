import { MillraceError } from '../errors.ts';
import { optionalPackage } from '../kernels/image/optional.ts';

// Only comments of this form reach the declarations, where they let a project lack either package.
/** @ts-ignore */
import type * as Tf from '@tensorflow/tfjs';
/** @ts-ignore */
import type * as Ort from 'onnxruntime-node';

export type { Ort, Tf };

export const loadTfjs = requiredBy<typeof Tf>('toTfjs()', '@tensorflow/tfjs');
export const loadOnnx = requiredBy<typeof Ort>('toOnnx()', 'onnxruntime-node');

function requiredBy<T>(user: string, name: string): () => T {
  const load = optionalPackage<T>(name);
  return () => {
    const { module, error } = load();
    if (module !== undefined) return module;
    throw new MillraceError(
      'ERR_UNSUPPORTED',
      `${user} needs a package that did not load. Run: npm install ${name}`,
      { cause: error },
    );
  };
}
