import test from 'ava';
import fc from 'fast-check';
import { MillraceError, Tensor } from '../../src/index.ts';
import {
  encodeExample,
  parseExample,
  parseSequenceExample,
  type Features,
} from '../../src/tensorflow/index.ts';
import { asAnswer, fixturesOf, normalized } from '../support/answers.ts';
import { field, libraryEncode, type List } from './protobuf.ts';
import { recordsOf } from './records.ts';

const RUNS = {
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? 25),
};
const DTYPES = { bytes_list: 'bytes', float_list: 'float32', int64_list: 'int64' } as const;

const fixtures = fixturesOf('example');
const fixture = (name: string) => fixtures.find((each) => each.name === `${name}.tfrecord`)!;

for (const { name, path, answer } of fixtures.filter((each) => each.answer.examples)) {
  test(`parseExample agrees with TensorFlow on ${name}`, (t) => {
    for (const [row, record] of recordsOf(path).entries()) {
      for (const [key, feature] of Object.entries<object>(answer.examples[row])) {
        for (const [kind, values] of Object.entries(feature)) {
          const parse = parseExample({ [key]: { dtype: DTYPES[kind as keyof typeof DTYPES] } });
          t.deepEqual(Object.entries(asAnswer(parse(record))!), [[key, normalized(values)]]);
        }
      }
      for (const { spec, results } of answer.parse) {
        const { key, ...feature } = spec;
        const parse = () => parseExample({ [key]: feature })(record)[key];
        if (results[row].error) t.throws(parse, { code: 'ERR_INVALID_ARGUMENT' });
        else t.deepEqual(asAnswer(parse()), results[row].value);
      }
    }
  });
}

const SEQUENCE = {
  context: { title: { dtype: 'string', shape: [], default: '' } },
  sequence: { frames: { dtype: 'float32', shape: [2] }, tokens: { dtype: 'int64' } },
} as const;

test('parseSequenceExample gives a row for each step', (t) => {
  const { path, answer } = fixture('sequence');
  for (const [row, record] of recordsOf(path).entries()) {
    const { context, feature_lists: lists } = answer.sequence_examples[row];
    const tokens: number[][] = (lists.tokens ?? []).map((step: object) => Object.values(step)[0]);
    t.deepEqual(asAnswer(parseSequenceExample(SEQUENCE)(record)), {
      context: { title: context.title?.bytes_list[0] ?? '' },
      sequence: {
        frames: (lists.frames ?? []).map((step: object) => Object.values(step)[0]),
        tokens: { values: tokens.flat(), lengths: tokens.map(({ length }) => length) },
      },
    });
  }
});

test('parseSequenceExample joins the steps of a batch', (t) => {
  const { context, sequence } = parseSequenceExample(SEQUENCE)(recordsOf(fixture('sequence').path));
  t.deepEqual(context.title.shape, [4]);
  t.deepEqual(sequence.frames.values.shape, [5, 2]);
  t.deepEqual(asAnswer(sequence.frames.steps), [4, 0, 1, 0]);
  t.deepEqual(asAnswer(sequence.tokens), {
    values: [-15, -19, -16, -36, -17],
    lengths: [1, 2, 0, 1, 1],
    steps: [4, 0, 1, 0],
  });
});

const int64 = fc.tuple(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), fc.bigInt(0n, 63n));
const list: fc.Arbitrary<List> = fc.oneof(
  fc.record({
    dtype: fc.constant('bytes'),
    values: fc.array(fc.uint8Array({ maxLength: 200, size: 'max' }).map((b) => Buffer.from(b))),
  }),
  fc.record({ dtype: fc.constant('float32'), values: fc.array(fc.float(), { size: 'medium' }) }),
  fc.record({
    dtype: fc.constant('int64'),
    values: fc.array(int64.map(([value, shift]) => value >> shift)),
  }),
);
const example = fc.dictionary(fc.string({ unit: 'binary', minLength: 1 }), list, { maxKeys: 5 });

const featuresOf = (lists: Record<string, List>): Features =>
  Object.fromEntries(Object.entries(lists).map(([name, { dtype }]) => [name, { dtype }]));

test('random Examples agree with protobufjs in both directions', (t) => {
  const property = fc.property(example, (lists) => {
    const entries = Object.entries(lists);
    const wanted = Object.fromEntries(entries.filter((_, i) => i !== 1));
    const batch = [libraryEncode(lists), Buffer.alloc(0), libraryEncode(lists, false)];
    for (const [name, parsed] of Object.entries(parseExample(featuresOf(wanted))(batch))) {
      const { values } = lists[name];
      const lengths = [values.length, 0, values.length];
      t.deepEqual(asAnswer(parsed), asAnswer({ values: [...values, ...values], lengths }));
    }
    for (const [name, { dtype, values }] of entries) {
      const encoded = encodeExample({ [name]: Tensor.from(values, dtype) });
      t.deepEqual(encoded, libraryEncode({ [name]: lists[name] }));
    }
  });
  fc.assert(property, RUNS);
});

test('a damaged Example parses or fails clearly, and spoils no later call', (t) => {
  const damage = fc.array(fc.tuple(fc.nat(), fc.nat(255)), { minLength: 10, maxLength: 10 });
  const property = fc.property(example, damage, (lists, changes) => {
    const parse = parseExample(featuresOf(lists));
    const sound = libraryEncode(lists);
    const expected = parse(sound);
    for (const [place, byte] of changes) {
      const at = place % sound.length;
      for (const damaged of [Buffer.from(sound).fill(byte, at, at + 1), sound.subarray(0, at)]) {
        try {
          parse([sound, damaged]);
        } catch (error) {
          t.true(error instanceof MillraceError);
        }
      }
    }
    t.deepEqual(asAnswer(parse(sound)), asAnswer(expected));
  });
  fc.assert(property, RUNS);
});

test('long lists parse from shared memory at any alignment', (t) => {
  const record = {
    floats: Float32Array.from({ length: 2000 }, (_, i) => i / 3),
    ids: BigInt64Array.from({ length: 2000 }, (_, i) => BigInt(i) ** 5n),
  };
  const bytes = encodeExample(record);
  const memory = new SharedArrayBuffer(2 * bytes.length + 3);
  const batch = [1, bytes.length + 3].map((at) => new Uint8Array(memory, at, bytes.length));
  for (const copy of batch) copy.set(bytes);
  const { floats, ids } = parseExample({
    floats: { dtype: 'float32', shape: [2000] },
    ids: { dtype: 'int64', shape: [2000] },
  })(new Tensor('bytes', batch));
  t.deepEqual(floats.data.slice(2000), record.floats);
  t.deepEqual(ids.data.slice(2000), record.ids);
});

const ints = (...values: number[]) => field(3, field(1, values));
const entry = (...parts: (number[] | Buffer)[]) => field(1, field(1, ...parts));
const KEY = field(1, 'a');
const FLOATS = field(2, field(1, [0, 0, 0, 0]));

test('messages merge as protobuf says, and unknown fields are passed over', (t) => {
  const parse = (record: Buffer) => asAnswer(parseExample({ a: { dtype: 'int64' } })(record).a);
  t.deepEqual(parse(entry(field(2, ints(1)), KEY)), [1]);
  t.deepEqual(parse(entry(KEY, field(2, ints(1)), field(2, ints(2), ints(3)))), [1, 2, 3]);
  t.deepEqual(parse(entry(KEY, field(2, ints(1), FLOATS, ints(2)))), [2]);
  t.deepEqual(parse(entry(KEY, field(2, field(3, [8, 1], field(1, [2]), [16, 9])))), [1, 2]);
  t.deepEqual(parse(entry([0x25, 0, 0, 0, 0], KEY, field(2, field(7, 'x'), ints(1)))), [1]);
  t.deepEqual(parse(Buffer.concat([entry(KEY, field(2, FLOATS)), entry(KEY)])), []);
});

test('what is not a protobuf is data loss', (t) => {
  const parse = parseExample({ a: { dtype: 'int64' } });
  for (const record of [
    Buffer.from('{"a": 1}'),
    Buffer.alloc(4),
    Buffer.of(0x0a, 0xff, 0xff, 0xff, 0xff, 0x0f),
    entry(KEY, field(2, ints(0x80))),
    entry(KEY, field(2, ints(...Array<number>(10).fill(0x80), 0))),
    entry(KEY, field(2, field(3, [0x0d, 0, 0, 0, 0]))),
  ]) {
    t.throws(() => parse(record), { code: 'ERR_DATA_LOSS' });
  }
  const oddFloats = entry(KEY, field(2, field(2, field(1, [0, 0, 0]))));
  t.throws(() => parseExample({ a: { dtype: 'float32' } })(oddFloats), { code: 'ERR_DATA_LOSS' });
});

test('an error names the feature and the place in the batch', (t) => {
  const parse = parseExample({ b: { dtype: 'bytes' }, a: { dtype: 'string', shape: [] } });
  const cases: [record: object, message: RegExp][] = [
    [{}, /"a" of record 1 of the batch: it is absent/],
    [{ a: 1 }, /"a" of record 1 .* must be 'float32'/],
    [{ a: ['x', 'y'] }, /"a" of record 1 .* length is 2, but the shape \[\] holds 1/],
    [{ a: Buffer.of(0xc3) }, /"a" of record 1 .* not UTF-8/],
  ];
  for (const [record, message] of cases) {
    t.throws(() => parse([{ a: 'x' }, record].map((each) => encodeExample(each))), { message });
  }
  t.throws(() => parse('text' as never), { message: /from bytes .* got 'text'/ });
});

test('strings keep every character', (t) => {
  const a = ['', '\ufeffmark', 'x🌊', 'plain'.repeat(50), 'é'.repeat(50), 'end'];
  t.deepEqual(parseExample({ a: { dtype: 'string' } })(encodeExample({ a })).a.data, a);
});

test('defaults fill absent features', (t) => {
  const parse = parseExample({
    box: { dtype: 'float32', shape: [2, 1], default: 0.5 },
    ids: { dtype: 'int64', default: [1, 2] },
    image: { dtype: 'bytes', shape: [], default: 'none' },
  });
  t.deepEqual(asAnswer(parse([encodeExample({}), encodeExample({ box: [1, 2], ids: 3n })])), {
    box: [
      [[0.5], [0.5]],
      [[1], [2]],
    ],
    ids: { values: [1, 2, 3], lengths: [2, 1] },
    image: ['none', 'none'],
  });
});

test('bad features are refused at once', (t) => {
  const cases: [features: unknown, message: RegExp][] = [
    [undefined, /must map names/],
    [{ a: 'int64' }, /"a" must be \{ dtype/],
    [{ a: { dtype: 'int32' } }, /dtype of "a" must be/],
    [{ a: { dtype: 'int64', shape: [null] } }, /leave it out/],
    [{ a: { dtype: 'int64', defaultValue: 1 } }, /no option "defaultValue"/],
    [{ a: { dtype: 'int64', default: 0.5 } }, /default of "a" does not fit/],
    [{ a: { dtype: 'int64', shape: [3], default: [1, 2] } }, /has 2 values/],
  ];
  for (const [features, message] of cases) {
    t.throws(() => parseExample(features as Features), { code: 'ERR_INVALID_ARGUMENT', message });
  }
});
