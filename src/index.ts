export { MillraceError, type ErrorCode, type ErrorSource } from './errors.ts';
export type { Context } from './graph/context.ts';
export { kernel, type Kernel, type KernelOptions } from './kernels/kernel.ts';
export type { DType, NumericDType, Scalar, TensorData } from './tensor/dtypes.ts';
export { Tensor, type Nested } from './tensor/tensor.ts';
