import { Dataset, readLines, type ShardOptions } from '../../src/index.ts';

const cwd = 'test/fixtures/checkpoints';
const lines = () => readLines(['second.txt', 'first.txt'], { cwd });

/** Between them, these store all that sharding and global shuffles add. None may ever change. */
export const shardedExamples: Record<
  string,
  { build: () => Dataset<unknown>; shard: ShardOptions }
> = {
  data: {
    build: () => Dataset.range(60).globalShuffle().shuffle(5),
    shard: { count: 3, index: 1, policy: 'data' },
  },
  file: { build: () => lines().globalShuffle(), shard: { count: 2, index: 1, policy: 'file' } },
  hint: {
    build: () => Dataset.range(40).shardHint().shuffle(5),
    shard: { count: 2, index: 0, policy: 'hint' },
  },
};
