import { createRequire } from 'node:module';
import { uninterruptible } from '../beacon.ts';

/** The part of the binding in use, declared here so that the build works where it is missing. */
interface Binding {
  readonly FORMAT_RGB: number;
  decompressSync(jpeg: Buffer, target: Buffer, options: { format: number }): unknown;
}

export const TURBO_PACKAGE = '@julusian/jpeg-turbo';

let binding: Binding | null | undefined;

/** Loads the libjpeg-turbo binding on first use. Gives null if it is not installed or cannot load. */
function loadBinding(): Binding | null {
  if (binding !== undefined) return binding;
  try {
    binding = uninterruptible(() => createRequire(import.meta.url)(TURBO_PACKAGE) as Binding);
  } catch {
    binding = null;
  }
  return binding;
}

export function hasTurbo(): boolean {
  return loadBinding() !== null;
}

/**
 * Decodes a JPEG to RGB bytes, and says whether that went well. The binding fails at any warning of
 * libjpeg's, a harmless one too, and its message is always "No error", so there is no more to tell.
 */
export function decodeWithTurbo(jpeg: Buffer, target: Buffer): boolean {
  const turbo = loadBinding();
  if (turbo === null) return false;
  try {
    uninterruptible(() => turbo.decompressSync(jpeg, target, { format: turbo.FORMAT_RGB }));
    return true;
  } catch {
    return false;
  }
}
