import { availableParallelism } from 'node:os';
import { Piscina } from 'piscina';

const threads = availableParallelism();
const pool = new Piscina<number, number>({
  filename: new URL('task.js', import.meta.url).href,
  minThreads: threads,
  maxThreads: threads,
});
const element = await pool.run(41);
const arrivedAt = Number(process.hrtime.bigint());
console.log(JSON.stringify({ arrivedAt, element }));
