import { reviews } from './reviews.ts';
import { lookUp, signInPool } from './steps.ts';

export default async (files: string[]) =>
  (await reviews(files))
    .map(lookUp, { name: 'lookUp', concurrency: 'auto' })
    .filter(({ verified }) => verified)
    .map(signInPool, { name: 'sign' })
    .batch(64);
