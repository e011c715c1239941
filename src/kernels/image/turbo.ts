import { uninterruptible } from '../beacon.ts';
import { optionalPackage } from '../optional.ts';

/** The part of the libjpeg-turbo binding in use, declared here so that the build can do without it. */
export interface Turbo {
  readonly FORMAT_RGB: number;
  decompressSync(jpeg: Buffer, target: Buffer, options: { format: number }): unknown;
}

export const TURBO_PACKAGE = '@julusian/jpeg-turbo';

export const loadTurbo = optionalPackage<Turbo>(TURBO_PACKAGE);

/**
 * Decodes a JPEG to RGB bytes, and says whether that went well. The binding fails at any warning of
 * libjpeg's, a harmless one too, and its message is always "No error", so there is no more to tell.
 */
export function decodeWithTurbo(turbo: Turbo, jpeg: Buffer, target: Buffer): boolean {
  try {
    uninterruptible(() => turbo.decompressSync(jpeg, target, { format: turbo.FORMAT_RGB }));
    return true;
  } catch {
    return false;
  }
}
