import type { WriteOptions } from '../../src/index.ts';
import { records } from './kernels.ts';

const [folder, count, options] = JSON.parse(process.argv[2]) as [string, number, WriteOptions];
await records(count).write(folder, { ...options, onProgress: () => process.stdout.write('.') });
