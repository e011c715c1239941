import { Beacon, poolThread } from '../../kernels/beacon.ts';
import { adoptSettings } from '../../remote/settings.ts';
import { Arena } from '../codec/arena.ts';
import { Packer } from '../codec/packer.ts';
import { toWire } from '../codec/wire-error.ts';
import { piscina } from '../pool/piscina.ts';
import { sharedClock, type Envelope, type Reply, type Usage } from '../pool/tasks.ts';
import { claim } from '../pool/tickets.ts';
import { noteBusy } from './headroom.ts';
import { forgetKernel, learnKernel } from './kernels.ts';
import { closeOwner } from './owners.ts';
import { giveWay } from './priority.ts';
import { TaskClock } from './task-clock.ts';
import { runCalls, runGather, runPortion } from './work.ts';

/** What a pool thread does with each task. It never throws: Piscina would lose most of the error. */
export default async function handle({
  task,
  ticket,
  beacon,
  settings,
  learn,
  forget,
}: Envelope): Promise<unknown> {
  if (beacon !== undefined) {
    // Only a thread's first task brings it.
    poolThread!.beacon = beacon;
    giveWay();
  }
  poolThread!.beacon![Beacon.pulse]++;
  if (settings !== undefined) adoptSettings(settings);
  forget.forEach(forgetKernel);
  learn.forEach(learnKernel);
  if (task.kind === 'close') return closeOwner(task.owner);
  if (ticket !== undefined && !claim(poolThread!.beacon!, ticket)) return undefined;
  const arena = new Arena(task.room);
  const packer = new Packer(arena, { tabulates: task.kind === 'call' && task.tabulates });
  const clock = new TaskClock();
  let usage: Usage | undefined;
  try {
    if (task.kind === 'gather') clock.own(() => runGather(task, packer));
    else if (task.kind === 'call') usage = await runCalls(task, packer, clock);
    else await runPortion(task, packer);
  } catch (error) {
    clock.stop();
    return { fault: toWire(error) } satisfies Reply;
  }
  const output = packer.finish();
  const reply: Reply = { output, time: clock.stop(), usage, finishedAt: sharedClock() };
  noteBusy(reply.time.busyMs);
  const transfer = arena.buffers.filter((buffer) => buffer instanceof ArrayBuffer);
  if (transfer.length === 0) return reply;
  const pool = piscina();
  return pool.move({ [pool.transferableSymbol]: transfer, [pool.valueSymbol]: reply });
}
