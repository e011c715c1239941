import type { Command } from 'commander';
import type { ExplainFlags } from '../explain/explain.ts';
import { pipelineCommand } from '../flags.ts';
import type { Terminal } from '../output/terminal.ts';

export function addExplain(program: Command, terminal: Terminal): void {
  pipelineCommand(program, 'explain')
    .description('print the stages of a pipeline and where each runs, reading nothing')
    .option('--mermaid', 'print a Mermaid flowchart')
    .action(async (module: string, args: string[], flags: ExplainFlags) => {
      const { explain } = await import('../explain/explain.ts');
      await explain({ module, args }, flags, terminal);
    });
}
