/** Stands for a tensor of short byte strings that is about to be sent, with no object for each. */
export class LentBytes {
  /** The strings end to end. `cuts` starts at 0, and has one entry more than there are strings. */
  readonly bytes: Uint8Array;
  readonly cuts: Int32Array;
  readonly shape: readonly number[];

  constructor(bytes: Uint8Array, cuts: Int32Array, shape: readonly number[]) {
    this.bytes = bytes;
    this.cuts = cuts;
    this.shape = shape;
  }
}
