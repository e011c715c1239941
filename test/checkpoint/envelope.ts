import test from 'ava';
import { seal, unseal } from '../../src/checkpoint/envelope.ts';

const PAYLOAD = Buffer.from('a position');
const SEALED = seal(PAYLOAD, 7);
const code = 'ERR_CHECKPOINT_CORRUPT';

test('gives back the payload and the version, also from inside a larger buffer', (t) => {
  const padded = new Uint8Array([1, ...SEALED, 2]);
  t.deepEqual(unseal(padded.subarray(1, -1)), { version: 7, payload: PAYLOAD });
  t.is(unseal(seal(new Uint8Array(), 1)).payload.length, 0);
});

test('the layout stays readable by later releases', (t) => {
  t.is(
    Buffer.from(seal(Buffer.from('ab'), 1)).toString('hex'),
    '4d494c4c52414345010000000200000000000000616227e01b66',
  );
});

test('sealed bytes own their memory', (t) => {
  t.is(SEALED.buffer.byteLength, SEALED.length);
});

test('refuses every truncation', (t) => {
  for (let length = 0; length < SEALED.length; length += 1) {
    t.throws(() => unseal(SEALED.subarray(0, length)), { code, message: /cut short/ });
  }
});

test('refuses every flipped bit', (t) => {
  for (let bit = 0; bit < SEALED.length * 8; bit += 1) {
    const damaged = new Uint8Array(SEALED);
    damaged[bit >> 3] ^= 1 << (bit & 7);
    t.throws(() => unseal(damaged), { code });
  }
});

test('names the cause', (t) => {
  t.throws(() => unseal(Buffer.from('{}')), { code, message: /not a checkpoint/ });
  t.throws(() => unseal(Buffer.concat([SEALED, Buffer.of(10)])), { code, message: /trailing/ });
  t.throws(() => unseal(new Uint8Array(SEALED).fill(0, -6, -5)), { code, message: /checksum/ });
});
