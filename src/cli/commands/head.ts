import type { Command } from 'commander';
import { addIteratorFlags, pipelineCommand, wholeNumber } from '../flags.ts';
import type { HeadFlags } from '../head/head.ts';
import type { Terminal } from '../output/terminal.ts';

export function addHead(program: Command, terminal: Terminal): void {
  const command = pipelineCommand(program, 'head')
    .description('print the first elements, with their dtypes and shapes')
    .option('-n, --take <count>', 'how many', wholeNumber(0), 5);
  addIteratorFlags(command).action(async (module: string, args: string[], flags: HeadFlags) => {
    const { head } = await import('../head/head.ts');
    await head({ module, args }, flags, terminal);
  });
}
