import type { Checkpoint } from '../checkpoint/encoding.ts';
import { Journal } from '../graph/journal.ts';
import { rewrite } from '../graph/rewrites/index.ts';
import { wholeFeed, type Feed } from './feed.ts';
import { FinalDrops, finalTolerantNodes } from './final-drops.ts';
import { open } from './open.ts';
import { planFor, type Plan } from './planner.ts';
import type { Scope } from './scope.ts';
import { startDealing } from './sharding/data-policy.ts';
import { Dealer, needsOf } from './sharding/dealer.ts';
import type { Arrangement } from './sharding/policy.ts';
import type { Stream } from './streams/stream.ts';

/** A pipeline that has been divided, rewritten, planned and opened. */
export interface Course extends Arrangement {
  readonly plan: Plan;
  readonly stream: Stream;
  readonly feed: Feed;
  readonly drops: FinalDrops;
}

export interface Circumstances {
  readonly scope: Scope;
  readonly restored: Checkpoint | undefined;
  readonly takesShared: boolean;
  readonly even: boolean;
  readonly rewrites: boolean;
}

export function openCourse(arrangement: Arrangement, circumstances: Circumstances): Course {
  const { root, shard } = arrangement;
  const { scope, restored, takesShared, even, rewrites } = circumstances;
  const isDealt = shard?.policy === 'data';
  const { dropsFirst, from } = isDealt
    ? startDealing(root, shard, even, restored)
    : { dropsFirst: false, from: restored };
  const consumer = { takesShared, allowsDisorder: !isDealt, isFinal: !dropsFirst };
  const plan = planFor(rewrites ? rewrite(root) : root, consumer);
  const { position = 0, skip = 0 } = from?.mark ?? {};
  const start = position + skip + (restored?.shard?.pending ?? 0);
  const deal = isDealt ? { ...shard, start, even } : undefined;
  const stream = open(plan, {
    scope: { ...scope, needs: deal && deal.count > 1 ? needsOf(deal) : undefined },
    journal: new Journal(from?.notes),
    mark: from?.mark,
  });
  return {
    ...arrangement,
    plan,
    stream,
    feed: deal ? new Dealer(scope.run, stream, deal) : wholeFeed(stream),
    drops: new FinalDrops(dropsFirst ? [] : finalTolerantNodes(root), restored?.dropped),
  };
}
