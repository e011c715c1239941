import { register } from 'node:module';
import type { MillraceError } from '../../../src/index.ts';

// Reads from a web server and then from a bucket, where the S3 client cannot be found.
const hooks = `export const resolve = (name, context, next) =>
  next(name.startsWith('@aws-sdk') ? 'absent' : name, context);`;
register(`data:text/javascript,${encodeURIComponent(hooks)}`);

const { readLines } = await import('../../../src/index.ts');
const options = { threads: 0, memoryBudget: 100_000 };
const abandoned = readLines(`${process.argv[2]}/a.gz`).iterator(options);
while (abandoned.position < 10_000) await abandoned.next();
console.log(abandoned.position);
await readLines('s3://data/a')
  .toArray(options)
  .catch(({ code, message }: MillraceError) => console.log(code, message));
