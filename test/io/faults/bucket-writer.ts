import { Dataset } from '../../../src/index.ts';
import { job } from '../writing/jobs.ts';

// Writes or caches a job, and is killed on the way.
const [action, folder] = process.argv.slice(2);
const options = { threads: 0, seed: 1 };
if (action === 'write') await job(30).write(folder, { ...options, shardSize: 10 });
else await Dataset.range(30).cache(folder).toArray(options);
