import { Option, type Command } from 'commander';
import { addIteratorFlags, duration, path, pipelineCommand, wholeNumber } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';
import type { ProfileFlags } from '../profile/profile.ts';

export function addProfile(program: Command, terminal: Terminal): void {
  const command = pipelineCommand(program, 'profile')
    .description('find the step that limits a pipeline, and say what to do about it')
    .addOption(
      new Option('-d, --duration <time>', 'stop after this long, unless it ends sooner')
        .argParser(duration)
        .default(10_000, '10s'),
    )
    .option('--take <count>', 'stop after this many elements', wholeNumber(1))
    .option('--step <time>', 'act as a consumer that takes this long for each element', duration)
    .option('--html <file>', 'write a report as one self-contained page', path)
    .option('--trace <file>', 'write a timeline of every thread, for Perfetto', path)
    .option('-q, --quiet', 'show no progress');
  addIteratorFlags(command).action(async (module: string, args: string[], flags: ProfileFlags) => {
    const { profile } = await import('../profile/profile.ts');
    await profile({ module, args }, flags, terminal);
  });
}
