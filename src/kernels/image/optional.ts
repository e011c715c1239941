import { createRequire } from 'node:module';
import { uninterruptible } from '../beacon.ts';

/** A package that loaded, or why it did not. */
export interface Loaded<T> {
  readonly module?: T;
  readonly error?: unknown;
}

/** Gives a function that loads an optional native package on its first call, and remembers how it went. */
export function optionalPackage<T>(name: string): () => Loaded<T> {
  let loaded: Loaded<T> | undefined;
  return () => (loaded ??= load<T>(name));
}

function load<T>(name: string): Loaded<T> {
  try {
    return { module: uninterruptible(() => createRequire(import.meta.url)(name) as T) };
  } catch (error) {
    return { error };
  }
}
