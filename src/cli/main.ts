#!/usr/bin/env node
import { constants } from 'node:os';
import { ExitCode, Interruption, reportFailure } from './failure.ts';
import { Terminal } from './output/terminal.ts';
import { execute } from './program.ts';

const STOP_SIGNALS = ['SIGINT', 'SIGTERM'] as const;
/** npm passes on a Ctrl-C that the terminal has already sent here, and that is no second one. */
const ECHO_MS = 500;
/** For what the pipeline's own code is still writing. A connection that it left open would never end. */
const LINGER_MS = 2000;

function trapSignals(): AbortSignal {
  const controller = new AbortController();
  for (const name of STOP_SIGNALS) {
    const onSignal = (): void => {
      controller.abort(new Interruption(128 + constants.signals[name]));
      setTimeout(() => process.off(name, onSignal), ECHO_MS).unref();
    };
    process.on(name, onSignal);
  }
  return controller.signal;
}

const terminal = new Terminal({ stdout: process.stdout, stderr: process.stderr, trapSignals });

function crash(thrown: unknown): void {
  void reportFailure(thrown, terminal)
    .then(() => terminal.flush())
    .finally(() => process.exit(ExitCode.failed));
}

const onStall = (): void =>
  crash(new Error('The pipeline is waiting for a promise that nothing is left to settle.'));

process.on('uncaughtException', crash).once('beforeExit', onStall);
process.exitCode = await execute(process.argv.slice(2), terminal);
process.off('beforeExit', onStall);
setTimeout(() => process.exit(), LINGER_MS).unref();
