import { reviews } from './reviews.ts';
import { lookUp, sign } from './steps.ts';

export default async (files: string[]) =>
  (await reviews(files))
    .map(lookUp, { name: 'lookUp' })
    .filter(({ verified }) => verified)
    .map(sign, { name: 'sign' })
    .batch(64);
