// Only comments of this form reach the declarations, where they let a project lack either package.
/** @ts-ignore */
import type * as Tf from '@tensorflow/tfjs';
/** @ts-ignore */
import type * as Ort from 'onnxruntime-node';
import { requiredPackage } from '../kernels/optional.ts';

export type { Ort, Tf };

export const loadTfjs = requiredPackage<typeof Tf>('@tensorflow/tfjs', 'toTfjs()');
export const loadOnnx = requiredPackage<typeof Ort>('onnxruntime-node', 'toOnnx()');
