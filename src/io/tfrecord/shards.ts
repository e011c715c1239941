import { invalidArgument, MillraceError, show } from '../../errors.ts';
import { checkUnicode, toExample } from '../../kernels/example/encode.ts';
import { isTensorSpec, partOf, type ElementSpec } from '../../tensor/spec.ts';
import { isRecord } from '../../tensor/structure.ts';
import type { ShardFormat } from '../writing/shard-format.ts';
import { frame } from './frame.ts';

export const tfrecordShards: ShardFormat = {
  extension: '.tfrecord',
  groupBytes: 1024 * 1024,
  encode(elements, { first, spec }) {
    const records = elements.map((element, i) => {
      try {
        return toRecord(element, spec);
      } catch (error) {
        if (!(error instanceof MillraceError)) throw error;
        const index = first + i;
        const message = `Cannot write element ${index} as a TFRecord. ${error.message}`;
        throw new MillraceError(error.code, message, { index });
      }
    });
    return { bytes: frame(records) };
  },
};

function toRecord(element: unknown, spec: ElementSpec): Uint8Array {
  if (element instanceof Uint8Array) return element;
  if (typeof element === 'string') return Buffer.from(checkUnicode(element, () => 'It'));
  if (isRecord(element)) {
    return toExample(element, (name) => {
      const part = partOf(spec, name);
      return isTensorSpec(part) ? part.dtype : undefined;
    });
  }
  throw invalidArgument(
    `It must be bytes, a string or a record of features, but is ${show(element)}.`,
  );
}
