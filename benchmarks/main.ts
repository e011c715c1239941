import { runBenchmarks } from './harness/run.ts';
import { checkpoint } from './workloads/checkpoint.ts';
import { churn } from './workloads/churn.ts';
import { kernels } from './workloads/kernels.ts';
import { listing } from './workloads/listing.ts';
import { memory } from './workloads/memory.ts';
import { photos } from './workloads/photos.ts';
import { restore } from './workloads/restore.ts';
import { tinyBatched, tinyEach } from './workloads/tiny.ts';

await runBenchmarks({
  A: photos,
  E1: tinyBatched,
  E2: tinyEach,
  H: kernels,
  F: listing,
  G: checkpoint,
  memory,
  restore,
  churn,
});
