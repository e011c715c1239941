import { appendFileSync } from 'node:fs';
import { kernel, Tensor, type Context } from 'millrace';
import { MEBIBYTE } from '../harness/usage.ts';

function filled(value: number, bytes: number): Tensor<'float32'> {
  return new Tensor('float32', new Float32Array(bytes / 4).fill(value));
}

export const largeTensor = kernel(import.meta.url, (value: number) => filled(value, MEBIBYTE));

/** Adds a byte to a file for each call, which counts the work without asking the engine. */
export const talliedTensor = kernel(import.meta.url, (value: number, context: Context<string>) => {
  appendFileSync(context.args, '.');
  return filled(value, MEBIBYTE);
});

export const lineTensor = kernel(import.meta.url, (line: string) =>
  filled(Number(line), MEBIBYTE / 16),
);
