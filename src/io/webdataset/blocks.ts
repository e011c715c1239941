/** A tar file is made of blocks: a header takes one, and contents are padded to whole ones. */
export const BLOCK = 512;

export const padded = (size: number): number => Math.ceil(size / BLOCK) * BLOCK;

/** Where a field lies in a header. */
export interface Range {
  readonly start: number;
  readonly end: number;
}

export const NAME: Range = { start: 0, end: 100 };
export const SIZE: Range = { start: 124, end: 136 };
export const CHECKSUM: Range = { start: 148, end: 156 };
export const PREFIX: Range = { start: 345, end: 500 };
