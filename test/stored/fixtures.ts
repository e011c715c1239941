import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import type { ExecutionContext } from 'ava';
import { extract } from 'tar';
import { createTree } from '../io/helpers.ts';

/** Users hold the like of what is in here, so nothing in it is ever recorded again. */
export const FIXTURES = fileURLToPath(new URL('../../../test/fixtures/stored', import.meta.url));

export interface Pass {
  readonly elements: unknown[];
  /** In base64, by the number of elements before each. */
  readonly checkpoints: Record<number, string>;
}

export const readJson = <T>(...path: string[]): T =>
  JSON.parse(readFileSync(join(FIXTURES, ...path), 'utf8')) as T;

export const passes = new Map(
  readdirSync(join(FIXTURES, 'positions')).flatMap((file) =>
    Object.entries(readJson<Record<string, Pass>>('positions', file)),
  ),
);

export const unpackInputs = (cwd: string): Promise<void> =>
  extract({ file: join(FIXTURES, 'inputs.tar.gz'), cwd });

export function copyOf(t: ExecutionContext, name: string): string {
  const folder = createTree(t);
  cpSync(join(FIXTURES, 'folders', name), folder, { recursive: true });
  return folder;
}
