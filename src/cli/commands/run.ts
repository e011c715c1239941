import { Option, type Command } from 'commander';
import type { Compression } from '../../io/compression.ts';
import type { WriteFormat } from '../../io/written/formats.ts';
import { addIteratorFlags, duration, path, pipelineCommand, wholeNumber } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';
import type { RunFlags } from '../run/job.ts';

const FORMATS: readonly WriteFormat[] = ['msgpack', 'jsonl', 'tfrecord', 'parquet', 'webdataset'];
const COMPRESSIONS: readonly Compression[] = ['gzip', 'zlib', 'zstd', 'none'];

const forDraining = (flags: string, description: string): Option =>
  new Option(flags, description).conflicts('output');

export function addRun(program: Command, terminal: Terminal): void {
  const command = pipelineCommand(program, 'run')
    .description('drain a pipeline or write it to a folder; run again, it resumes')
    .option('--take <count>', 'end after this many elements', wholeNumber(0))
    .option('--total <count>', 'the number of elements to expect, for the bar', wholeNumber(1))
    .option('-q, --quiet', 'show no progress')
    .optionsGroup('Writing:')
    .option('-o, --output <folder>', 'write the elements here, as shards', path)
    .addOption(
      new Option('--format <format>', 'of the shards; msgpack by default').choices(FORMATS),
    )
    .option('--shard-size <count>', 'elements in a shard; 10000 by default', wholeNumber(1))
    .addOption(new Option('--compression <codec>', 'of the shards').choices(COMPRESSIONS))
    .optionsGroup('Draining, without --output:')
    .addOption(
      forDraining('--checkpoint <folder>', 'keep the place here, and not in .millrace').argParser(
        path,
      ),
    )
    .addOption(forDraining('--no-checkpoint', 'keep no place'))
    .addOption(
      forDraining('--save-every <time>', 'how often to save the place')
        .argParser(duration)
        .default(5000, '5s'),
    )
    .addOption(forDraining('--restart', 'start from the beginning, whatever was saved'));
  addIteratorFlags(command).action(async (module: string, args: string[], flags: RunFlags) => {
    const { run } = await import('../run/run.ts');
    await run({ module, args }, flags, terminal);
  });
}
