import { DEFAULT_MEMORY_BUDGET } from '../../engine/run.ts';
import type { Terms } from '../broker/session.ts';
import { laneCount } from '../consumer/lane-count.ts';
import { Link } from '../consumer/link.ts';
import { unpackError, type WriteOrder } from '../wire.ts';
import type { Receipt } from './receipts.ts';

export interface Submission {
  readonly terms: Terms;
  readonly order: Omit<WriteOrder, 'split'>;
  readonly lanes: number | undefined;
  readonly isDone: (split: number) => boolean;
  readonly onReceipt: (receipt: Receipt) => unknown;
  readonly signal: AbortSignal;
}

/** Has workers write every split that is not done. Each lane carries only its receipt. */
export async function submit(submission: Submission): Promise<void> {
  const { terms, order, lanes, isDone, onReceipt, signal } = submission;
  const { count } = terms.plan.splits;
  const pending = new Set<number>();
  let next = 0;

  const passDone = (): void => {
    while (next < count && isDone(next)) next++;
  };

  function openLanes(): void {
    if (!link.isLive) return;
    const wanted = lanes ?? laneCount(link, 1, DEFAULT_MEMORY_BUDGET);
    for (; pending.size < wanted && next < count; passDone()) pending.add(next++);
    for (const split of pending) if (!link.inboxes.has(split)) link.open({ ...order, split }, 1);
  }

  passDone();
  if (next === count) return;
  signal.throwIfAborted();
  const link = new Link({
    terms,
    history: { hasJoined: false },
    evicts: true,
    onChange: openLanes,
  });
  const stop = (): void => void link.close(false);
  signal.addEventListener('abort', stop);
  try {
    while (pending.size > 0 || next < count) {
      signal.throwIfAborted();
      const [inbox] = link.ready;
      const head = inbox?.messages[0].head;
      if (head?.kind === 'fault') throw unpackError(head.error);
      if (head?.kind !== 'end') {
        await link.wait();
        continue;
      }
      pending.delete(inbox.split);
      link.forget(inbox.split);
      openLanes();
      await onReceipt(head.receipt!);
    }
  } finally {
    signal.removeEventListener('abort', stop);
    await link.close(true);
  }
}
