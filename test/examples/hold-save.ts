// Preloaded into the example. It holds back one save, so that a signal finds a known batch in hand.
import { once } from 'node:events';
import { CheckpointStore } from '../../src/index.ts';

const save = Reflect.get(CheckpointStore.prototype, 'save');
let saves = 0;

CheckpointStore.prototype.save = async function (bytes, options): Promise<void> {
  if (++saves === Number(process.env.HOLD_SAVE)) {
    const interrupted = once(process, 'SIGINT');
    // Waiting for a signal does not keep a process alive, and an open channel does.
    process.channel?.ref();
    process.send?.('holding');
    await interrupted;
    process.channel?.unref();
  }
  await save.call(this, bytes, options);
};
