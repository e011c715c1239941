import type { ExecutionContext } from 'ava';
import { Broker } from '../../src/service/broker/broker.ts';
import { FRAME_BYTES, LaneWriter, Status } from '../../src/service/broker/lane.ts';
import { Ledger } from '../../src/service/broker/ledger.ts';
import { Session } from '../../src/service/broker/session.ts';
import { Inbox } from '../../src/service/consumer/inbox.ts';
import type { PackedPlan } from '../../src/service/plan.ts';
import { encodeMessage } from '../../src/service/wire.ts';
import { Cluster, test } from './support.ts';

const STATE = Buffer.from('state');

const batchOf = (byte: number, bytes: number): Buffer =>
  encodeMessage(
    { kind: 'batch', state: STATE, notes: undefined, tallies: [] },
    Buffer.alloc(bytes, byte),
  );

/** One lane with no worker, so that the test can play several. */
async function openLane(t: ExecutionContext, credit: number) {
  const broker = new Broker((await Cluster.start(t)).url);
  const plan = { bytes: Buffer.from('plan'), hash: 'hash' } as PackedPlan;
  const session = await Session.connect({
    broker,
    job: 'job',
    identity: 'one',
    seat: 0,
    epoch: 0n,
    plan,
    timeoutMs: 60_000,
    lifeMs: 60_000,
  });
  t.teardown(() => session.disconnect());
  await session.join(undefined, false);
  await session.open(0, Buffer.from('order'), credit);
  const ticket = { session: session.id, lane: 0, plan: plan.hash };
  const inbox = new Inbox(0, 0, credit);
  return {
    session,
    writer: (attempt: number) => new LaneWriter(session.connection.redis, ticket, attempt),
    /** The first byte and the length of each whole message so far. */
    received: async (): Promise<number[][]> => {
      for (const frame of await session.read()) t.true(inbox.add(frame));
      return inbox.messages.map(({ body }) => [body[0], body.length]);
    },
  };
}

test('a worker that loses its lane in the middle of a message adds nothing more', async (t) => {
  const { writer, received } = await openLane(t, 1e9);
  const [frozen, successor] = [writer(1), writer(2)];
  const [stale, fresh] = [batchOf(2, FRAME_BYTES + 5), batchOf(3, FRAME_BYTES + 9)];
  await frozen.claim();
  await frozen.append(batchOf(1, 4), 0, STATE);
  await frozen.append(stale, 0, Buffer.from('never reached'));
  t.deepEqual((await successor.claim()).state, STATE);
  await successor.append(fresh, 0, STATE);
  t.is(await frozen.append(stale, FRAME_BYTES, STATE), Status.fenced);
  t.is((await frozen.claim()).status, Status.fenced);
  await successor.append(fresh, FRAME_BYTES, STATE);
  t.deepEqual(await received(), [
    [1, 4],
    [3, FRAME_BYTES + 9],
  ]);
});

test('a frame that is sent twice arrives once, and none follows the last', async (t) => {
  const { writer, received } = await openLane(t, 1e9);
  const [first, echo] = [writer(1), writer(1)];
  await Promise.all([first.claim(), echo.claim()]);
  for (const each of [first, echo]) t.is(await each.append(batchOf(1, 4), 0, STATE), Status.open);
  await first.append(encodeMessage({ kind: 'end' }), 0, undefined);
  t.is(await echo.append(batchOf(2, 4), 0, STATE), Status.gone);
  t.is((await writer(2).claim()).status, Status.gone);
  t.deepEqual(
    (await received()).map(([, length]) => length),
    [4, 0],
  );
});

test('a lane stops at its credit, and the stream at its room', async (t) => {
  const { session, writer, received } = await openLane(t, 10);
  const lane = writer(1);
  await lane.claim();
  t.is(await lane.append(batchOf(1, 100), 0, STATE), Status.spent);
  await session.grant(0, 1000);
  t.is(await lane.check(), Status.open);
  const huge = batchOf(2, 40 * FRAME_BYTES);
  let frames = 0;
  while ((await lane.append(huge, frames * FRAME_BYTES, STATE)) !== Status.full) frames++;
  t.is(frames, 32);
  await received();
  t.is(await lane.append(huge, frames * FRAME_BYTES, STATE), Status.open);
});

test('a broker that may have lost claims gives no more until all have registered theirs', async (t) => {
  const connection = await new Broker((await Cluster.start(t)).url).connect({});
  t.teardown(() => connection.redis.disconnect());
  const ledger = (index: number) =>
    new Ledger({
      count: 2,
      index,
      job: 'job',
      identity: 'one',
      epoch: 0n,
      splits: 6,
      lifeMs: 60_000,
    });
  const [first, second] = [ledger(0), ledger(1)];
  await first.register(connection, Buffer.of(0b1000_0000));
  t.deepEqual(await first.claim(connection, 1), { kind: 'waiting', absent: [1] });
  await second.register(connection, Buffer.of(0b0100_0000));
  t.like(await first.claim(connection, 1), { splits: [2], isExhausted: false });

  // It has come back from its log, without the second's claim of split 3.
  const restarted = { ...connection, run: 'another' };
  t.is((await first.claim(restarted, 1)).kind, 'unknown');
  t.deepEqual(await first.register(restarted, Buffer.of(0b1000_0000)), Buffer.of(0b1010_0000));
  t.is((await first.claim(restarted, 1)).kind, 'waiting');
  t.is(await second.register(restarted, Buffer.of(0b0110_0000)), 'conflict');
  await second.register(restarted, Buffer.of(0b0101_0000));
  t.like(await first.claim(restarted, 9), { splits: [4, 5], isExhausted: true });
});
