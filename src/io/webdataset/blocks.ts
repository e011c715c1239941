/** A tar file is made of blocks: a header takes one, and contents are padded to whole ones. */
export const BLOCK = 512;

export const padded = (size: number): number => Math.ceil(size / BLOCK) * BLOCK;
