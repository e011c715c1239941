import { runBenchmarks } from './harness/run.ts';
import { blame } from './workloads/blame.ts';
import { checkpoint } from './workloads/checkpoint.ts';
import { churn } from './workloads/churn.ts';
import { csv } from './workloads/csv.ts';
import { globalShuffle } from './workloads/global-shuffle.ts';
import { graphs } from './workloads/graphs.ts';
import { eventLoop, statistics } from './workloads/guest.ts';
import { jump } from './workloads/jump.ts';
import { kernels } from './workloads/kernels.ts';
import { listing } from './workloads/listing.ts';
import { memory } from './workloads/memory.ts';
import { photos } from './workloads/photos.ts';
import { records } from './workloads/records.ts';
import { remote } from './workloads/remote.ts';
import { restore } from './workloads/restore.ts';
import { jsonLines, parquet } from './workloads/rows.ts';
import { scaleCsv, scaleJsonLines } from './workloads/scale.ts';
import { seek } from './workloads/seek.ts';
import { broker, fleet, service } from './workloads/service.ts';
import { start } from './workloads/start.ts';
import { text } from './workloads/text.ts';
import { threads } from './workloads/threads.ts';
import { tinyBatched, tinyEach } from './workloads/tiny.ts';
import { tuning } from './workloads/tuning.ts';

await runBenchmarks({
  A: photos,
  B: records,
  C: text,
  D: csv,
  E1: tinyBatched,
  E2: tinyEach,
  H: kernels,
  F: listing,
  G: checkpoint,
  start,
  threads,
  jsonl: jsonLines,
  parquet,
  'scale-jsonl': scaleJsonLines,
  'scale-csv': scaleCsv,
  seek,
  memory,
  restore,
  churn,
  shuffle: globalShuffle,
  graphs,
  remote,
  blame,
  statistics,
  tuning,
  jump,
  loop: eventLoop,
  service,
  fleet,
  broker,
});
