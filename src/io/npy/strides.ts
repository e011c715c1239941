/** Items that lie `stride` bytes apart. */
export interface Strided {
  readonly view: DataView;
  readonly start: number;
  readonly stride: number;
}

/** Items are mostly a few bytes, too few to pay for a call into Node. */
export function copyStrided(source: Strided, target: Strided, count: number, size: number): void {
  const { view: input, stride: inputStride } = source;
  const { view: output, stride: outputStride } = target;
  for (let i = 0, from = source.start, to = target.start; i < count && size > 0; i++) {
    let at = 0;
    for (; at + 4 <= size; at += 4) output.setInt32(to + at, input.getInt32(from + at, true), true);
    for (; at < size; at++) output.setUint8(to + at, input.getUint8(from + at));
    from += inputStride;
    to += outputStride;
  }
}
