import { messageOf, MillraceError } from '../../errors.ts';
import type { Context } from '../../graph/context.ts';
import type { Compression } from '../../io/compression.ts';
import type { Group } from '../../io/writing/groups.ts';
import { ShardEncoder, type Encoded } from '../../io/writing/shard-encoder.ts';
import { FORMATS, type WriteFormat } from '../../io/written/formats.ts';
import { kernel } from '../../kernels/kernel.ts';
import { fromGenerator, map } from '../../operators/index.ts';
import type { ElementSpec } from '../../tensor/spec.ts';
import { isTensor, Tensor } from '../../tensor/tensor.ts';
import { asIfSent } from '../codec/unpack.ts';
import { PassIterator } from '../iterator.ts';
import { Pass, type IteratorOptions } from '../pass.ts';

export interface Recipe {
  readonly format: WriteFormat;
  readonly compression: Compression | undefined;
  readonly spec: ElementSpec;
}

/**
 * One awkward element, such as a circular instance of a class, makes its whole group cross threads by
 * structured cloning, which strips the class from tensors. The canary shows when that has happened.
 */
interface Shipment extends Group {
  readonly canary: unknown;
}

const CANARY = new Tensor('string', []);

export const encoderFor = ({ format, compression }: Recipe): ShardEncoder =>
  new ShardEncoder(FORMATS[format].writing, compression);

/** Gives null for a group that the calling thread is to look at itself. */
export const encodeGroup = kernel(
  import.meta.url,
  async (group: Shipment, { args }: Context<Recipe>): Promise<Encoded | null> =>
    isTensor(group.canary)
      ? encoderFor(args)
          .encode(group, args.spec)
          .catch(() => null)
      : null,
);

/** Has the pool encode several groups at once, and gives each with its result, in order. */
export async function* encodeInPool<Each extends Group>(
  groups: AsyncIterator<Each, void>,
  recipe: Recipe,
  options: IteratorOptions,
): AsyncGenerator<[Each, Encoded], void> {
  const shipped: Each[] = [];
  async function next(): Promise<IteratorResult<Shipment, void>> {
    const { done, value: group } = await groups.next();
    if (done) return { done, value: undefined };
    shipped.push(group);
    return { value: { first: group.first, elements: group.elements, canary: CANARY } };
  }
  // It has no `return`, which would have to wait for the group in progress.
  const shipments = fromGenerator(() => ({ [Symbol.asyncIterator]: () => ({ next }) }), {});
  const root = map(shipments, encodeGroup.with(recipe), { name: 'write' });
  const results = new PassIterator<Encoded | null>(new Pass(root, options));
  const explain = (error: unknown): never => {
    options.signal?.throwIfAborted();
    if (shipped.length > 0) checkCloneable(shipped[0]);
    throw error;
  };
  try {
    for (;;) {
      const { done, value } = await results.next().catch(explain);
      if (done) return;
      const group = shipped.shift()!;
      yield [group, value ?? (await encodeHere(group, recipe))];
    }
  } finally {
    await results.return();
  }
}

/** An error from here speaks of the user's element, where the pool's would speak of the group. */
async function encodeHere(group: Group, recipe: Recipe): Promise<Encoded> {
  try {
    return await encoderFor(recipe).encode(group, recipe.spec);
  } catch (error) {
    throw writeError(error);
  }
}

function checkCloneable({ first, elements }: Group): void {
  elements.forEach((element, i) => {
    try {
      asIfSent(element, `element ${first + i}`);
    } catch (error) {
      // The advice to use a closure does not apply here.
      const message = messageOf(error).replace(/, or run this step.*/, '.');
      throw writeError(new MillraceError('ERR_INVALID_ARGUMENT', message, { index: first + i }));
    }
  });
}

function writeError(thrown: unknown): MillraceError {
  const own = thrown instanceof MillraceError ? thrown : undefined;
  return new MillraceError(own?.code ?? 'ERR_INVALID_ARGUMENT', messageOf(thrown), {
    node: 'write',
    index: own?.index,
    cause: own ? own.cause : thrown,
  });
}
