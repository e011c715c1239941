import { performance } from 'node:perf_hooks';
import { move, transferableSymbol, valueSymbol } from 'piscina';
import { Beacon, poolThread } from '../../kernels/beacon.ts';
import { Arena } from '../codec/arena.ts';
import { Packer } from '../codec/packer.ts';
import { toWire } from '../codec/wire-error.ts';
import { sharedClock, type Envelope, type Reply } from '../pool/tasks.ts';
import { claim } from '../pool/tickets.ts';
import { forgetKernel, learnKernel } from './kernels.ts';
import { closeOwner } from './owners.ts';
import { runCalls, runGather, runPortion } from './work.ts';

/** What a pool thread does with each task. It never throws: Piscina would lose most of the error. */
export default async function handle({
  task,
  ticket,
  beacon,
  learn,
  forget,
}: Envelope): Promise<unknown> {
  if (beacon !== undefined) poolThread!.beacon = beacon;
  poolThread!.beacon![Beacon.pulse]++;
  forget.forEach(forgetKernel);
  learn.forEach(learnKernel);
  if (task.kind === 'close') return closeOwner(task.owner);
  if (ticket !== undefined && !claim(poolThread!.beacon!, ticket)) return undefined;
  const arena = new Arena(task.room);
  const packer = new Packer(arena, { tabulates: task.kind === 'call' && task.tabulates });
  const clock = { start: performance.now() };
  try {
    if (task.kind === 'gather') runGather(task, packer);
    else if (task.kind === 'call') await runCalls(task, packer, clock);
    else await runPortion(task, packer);
  } catch (error) {
    return { fault: toWire(error) } satisfies Reply;
  }
  const reply: Reply = {
    output: packer.finish(),
    ms: performance.now() - clock.start,
    finishedAt: sharedClock(),
  };
  const transfer = arena.buffers.filter((buffer) => buffer instanceof ArrayBuffer);
  return move({ [transferableSymbol]: transfer, [valueSymbol]: reply });
}
