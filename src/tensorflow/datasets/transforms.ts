import { MillraceError } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import { asDataset } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { diskCache } from '../../io/cache/node.ts';
import { toLocation } from '../../io/locations.ts';
import * as ops from '../../operators/index.ts';
import { locate } from '../../remote/location.ts';
import { checkSameTypes, type Step } from '../program/routine.ts';
import {
  declaredSpec,
  elementOf,
  Handle,
  scalar,
  tensorTypes,
  wholeNumber,
  type DatasetOp,
  type Site,
  type Slot,
} from './handle.ts';
import { checkFirstRound, decodePath, isPast, joinComponents } from './helpers.ts';

const SHARD_HINT = -1;
const WHOLE_INPUT = -2;
/** A zip of a dataset with itself doubles its components. */
const MAX_COMPONENTS = 65_536;

/** An op whose elements have the types of its input's. */
const keepingTypes =
  (build: (input: Node, settings: Slot[], step: Step, site: Site) => Node): DatasetOp =>
  ([first, ...settings], step, site) => {
    const { node, components } = first as Handle;
    return new Handle(build(node, settings, step, site), components);
  };

/** Any negative count means all. */
export const counting = (operator: typeof ops.take): DatasetOp =>
  keepingTypes((input, [count], { name }) =>
    operator(input, Math.max(-1, wholeNumber('count', count)), { name }),
  );

/** To `skip`, a missing or damaged file is one more element, which it would pass over in silence. */
export const skipDataset: DatasetOp = (inputs, step, site) => {
  const { node, components, readsFiles } = inputs[0] as Handle;
  const count = wholeNumber('count', inputs[1]);
  if (!readsFiles || count <= 0) return counting(ops.skip)(inputs, step, site);
  const fn = site.isInner ? (_: unknown, { index }: Context) => index >= count : isPast.with(count);
  return new Handle(ops.filter(node, fn, { name: step.name }), components);
};

export const sameDataset = keepingTypes((input) => input);

export const unbatchDataset = keepingTypes((input, _, { name }) => ops.unbatch(input, { name }));

export const prefetchDataset = keepingTypes((input, [bufferSize], { name }) => {
  const size = wholeNumber('buffer_size', bufferSize);
  return ops.prefetch(input, size === -1 ? 'auto' : size, { name });
});

export const shuffleDataset = keepingTypes((input, [bufferSize, first, second], step) => {
  const size = wholeNumber('buffer_size', bufferSize);
  const seed = [scalar('seed', first), scalar('seed2', second)] as const;
  return ops.shuffle(input, size === WHOLE_INPUT ? Infinity : size, {
    name: step.name,
    reshuffle: step.flags!.reshuffle_each_iteration,
    ...(seed.some((half) => half !== 0n) && { seed }),
  });
});

export const shardDataset = keepingTypes((input, [shards, place], { name, flags }) => {
  const [count, index] = [wholeNumber('num_shards', shards), wholeNumber('index', place)];
  if (count === SHARD_HINT) return ops.shardHint(input, { name });
  const share = ops.shard(input, count, index, { name });
  const isLongEnough = input.cardinality !== 'unknown' && input.cardinality >= count;
  if (!flags!.require_non_empty || isLongEnough) return share;
  const options = { name: `${name}/require_non_empty` };
  const round = ops.batch(ops.take(input, count, options), count, { ...options, collate: false });
  const check = ops.filter(round, checkFirstRound.with({ count, index }), options);
  return ops.concat(check, asDataset(share), options);
});

/** TensorFlow takes the file name as a prefix, and its own files are left alone. */
export const cacheDataset = keepingTypes((input, [filename], { name }, { cwd, isInner }) => {
  const prefix = decodePath(scalar<Uint8Array>('filename', filename));
  if (prefix === '' || isInner) return ops.cache(input, { name });
  return diskCache(input, locate(cwd, `${toLocation(prefix)}.millrace`), { name });
});

export const batchDataset: DatasetOp = ([first, size, dropRemainder], { name }) => {
  const { node, components } = first as Handle;
  const batches = ops.batch(node, wholeNumber('batch_size', size), {
    name,
    dropRemainder: scalar<boolean>('drop_remainder', dropRemainder),
    dtypes: elementOf(tensorTypes(components)),
  });
  return new Handle(batches, components);
};

export const concatenateDataset: DatasetOp = (inputs, { name }) => {
  const [first, second] = inputs as Handle[];
  checkSameTypes('its second dataset yields', second.components, first.components);
  return new Handle(ops.concat(first.node, asDataset(second.node), { name }), first.components);
};

export const zipDataset: DatasetOp = (inputs, { name, shapes }) => {
  const handles = inputs as Handle[];
  if (handles.length === 1) return handles[0];
  const counts = handles.map(({ components }) => components.length);
  if (counts.reduce((sum, count) => sum + count) > MAX_COMPONENTS) {
    throw new MillraceError('ERR_LIMIT', `its elements have over ${MAX_COMPONENTS} components.`);
  }
  const components = handles.flatMap((handle) => handle.components);
  const zipped = ops.zip(elementOf(handles.map(({ node }) => asDataset(node))), { name });
  if (counts.every((count) => count === 1)) return new Handle(zipped, components);
  const options = { name: `${name}/components`, spec: declaredSpec(components, shapes) };
  return new Handle(ops.map(zipped, joinComponents.with(counts), options), components);
};
