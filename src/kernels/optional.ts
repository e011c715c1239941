import { createRequire } from 'node:module';
import { installAdvice, MillraceError } from '../errors.ts';
import { uninterruptible } from './beacon.ts';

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

/** The same, for a `user` that cannot do without it. `packages` is all that it needs installed. */
export function requiredPackage<T>(name: string, user: string, packages = name): () => T {
  const loadOnce = optionalPackage<T>(name);
  return () => {
    const { module, error } = loadOnce();
    if (module !== undefined) return module;
    throw new MillraceError('ERR_UNSUPPORTED', installAdvice(user, packages), { cause: error });
  };
}

function load<T>(name: string): Loaded<T> {
  try {
    return { module: uninterruptible(() => createRequire(import.meta.url)(name) as T) };
  } catch (error) {
    return { error };
  }
}
