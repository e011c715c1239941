import type { Dataset, IteratorOptions } from '../../src/index.ts';

/** Reads a whole pass, saving before each element, after the last, and after the end. */
export async function readSaving<T>(dataset: Dataset<T>, options: IteratorOptions = {}) {
  const iterator = dataset.iterator(options);
  const elements: T[] = [];
  const checkpoints = [iterator.save()];
  for await (const element of iterator) {
    elements.push(element);
    checkpoints.push(iterator.save());
  }
  checkpoints.push(iterator.save());
  return { elements, checkpoints };
}

/** The next `count` elements, or fewer at the end. */
export async function readSome<T>(iterator: AsyncIterator<T>, count: number): Promise<T[]> {
  const elements: T[] = [];
  while (elements.length < count) {
    const { done, value } = await iterator.next();
    if (done) break;
    elements.push(value);
  }
  return elements;
}
