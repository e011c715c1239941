import { Dataset } from 'millrace';
import { increment } from './kernel.ts';

for await (const element of Dataset.counter(41).map(increment)) {
  const arrivedAt = Number(process.hrtime.bigint());
  console.log(JSON.stringify({ arrivedAt, element }));
  break;
}
