import type { Command } from 'commander';
import { path } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';

export function addCheckpoint(program: Command, terminal: Terminal): void {
  program
    .command('checkpoint')
    .description('say what a checkpoint holds, and whether it is sound')
    .argument(
      '<path>',
      "a checkpoint's file, a CheckpointStore's folder, or a written folder",
      path,
    )
    .argument('[pipeline]', 'a module to try the checkpoint on, which reads one element')
    .argument('[args...]', "the arguments for that module's function")
    .action(async (place: string, module: string | undefined, args: string[]) => {
      const { checkpoint } = await import('../checkpoint/checkpoint.ts');
      await checkpoint(place, module === undefined ? undefined : { module, args }, terminal);
    });
}
