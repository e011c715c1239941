import {
  CheckpointStore,
  Dataset,
  inline,
  kernel,
  type Context,
  type Kernel,
  type Tensor,
} from '../../src/index.ts';
import { decodeImage } from '../../src/kernels/image/index.ts';
import { datasetOf, elementOf, typeOf } from './equality.ts';

const words = datasetOf<string>();

const measure = kernel(import.meta.url, (word: string) => word.length);
typeOf(measure).is<Kernel<string, number>>();
typeOf(measure('a')).is<number>();
elementOf(words.map(measure)).is<number>();
elementOf(words.filter(measure).takeWhile(measure).unique(measure)).is<string>();
elementOf(words.groupByWindow(measure, 2)).is<Tensor<'string'>>();
// @ts-expect-error: the kernel takes strings
Dataset.range(3).map(measure);
// @ts-expect-error: and no args
measure.with(1);

elementOf(words.map(kernel(import.meta.url, async (word: string) => ({ word })))).is<{
  word: string;
}>();
elementOf(words.flatMap(kernel(import.meta.url, (word: string) => word.split('')))).is<string>();
elementOf(
  words.interleave(kernel(import.meta.url, async (word: string) => Dataset.range(word.length))),
).is<number>();

const cut = kernel(import.meta.url, (word: string, { args }: Context<{ length: number }>) =>
  word.slice(0, args.length),
);
elementOf(words.map(cut.with({ length: 2 }))).is<string>();
// @ts-expect-error: args are checked
cut.with({ length: '2' });

const known = kernel(import.meta.url, (word: string, { state }) => state.has(word), {
  setup: () => new Set<string>(),
});
typeOf(known('a')).is<boolean>();

const lookUp = kernel(
  import.meta.url,
  (word: string, { args, state }) => {
    typeOf(args).is<{ path: string }>();
    typeOf(state).is<Map<string, number>>();
    return state.get(word) ?? 0;
  },
  { setup: async ({ path }: { path: string }) => new Map([[path, 1]]) },
);
typeOf(lookUp.with({ path: 'a' })('a')).is<number | Promise<number>>();
elementOf(words.map(lookUp.with({ path: 'a' }))).is<number>();

elementOf(words.map(inline((word) => word.length))).is<number>();
elementOf(words.map(inline(async (word: string) => [word]))).is<string[]>();
elementOf(
  words.map(inline((word, { args }) => word.repeat(args.times), { times: 2 })),
).is<string>();
elementOf(words.filter(inline((word) => word.length > 1))).is<string>();
elementOf(words.flatMap(inline((word) => word.split('')))).is<string>();
// @ts-expect-error: there are no such args
inline((word: string, { args }) => word + args.suffix, { times: 2 });

elementOf(words.map(decodeImage({ size: [8, 8] }))).is<Tensor<'float32'>>();
elementOf(
  datasetOf<Buffer>()
    .map(decodeImage({ size: [8, 8], dtype: 'uint8' }))
    .batch(2),
).is<Tensor<'uint8'>>();
// @ts-expect-error: an image is a path or bytes
Dataset.range(3).map(decodeImage({ size: [8, 8] }));

const decode = decodeImage({ size: [224, 224], randomFlip: true });
export const load = kernel(import.meta.url, async (path: string, context) => ({
  path,
  image: await decode(path, context),
}));

const batches = Dataset.listFiles('photos/**/*.jpg')
  .shuffle(10_000, { seed: 1 })
  .map(load)
  .batch(32);
const store = new CheckpointStore('checkpoints');
const iterator = batches.iterator({ restore: await store.latest() });
for await (const { path, image } of iterator) {
  typeOf(path).is<Tensor<'string'>>();
  typeOf(image).is<Tensor<'float32'>>();
  await store.save(iterator.save());
}
