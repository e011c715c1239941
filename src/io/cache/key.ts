import { createHash } from 'node:crypto';
import { resolve } from 'node:path';
import { fingerprintOf } from '../../checkpoint/fingerprint.ts';
import { digest } from '../../digest.ts';
import { kernelOf } from '../../graph/functions.ts';
import { callOf, nodeOf, placesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { findAddress } from '../../kernels/exports.ts';
import { isHttp, publicName } from '../../remote/location.ts';
import { isTensor } from '../../tensor/tensor.ts';
import { listerOf, listingOf } from '../file-list.ts';
import { versionsOf } from '../stored-files.ts';
import { sampleContents } from '../writing/inputs.ts';
import { storedName } from './sources.ts';

/** What tells one dataset's cached elements from another's. What goes into it is a stored format. */
export interface CacheKey {
  readonly name: string;
  /** The files that the name accounts for. */
  readonly files: ReadonlySet<string>;
  /** The names of the listings that it accounts for. */
  readonly listings: ReadonlySet<string>;
  /** The URLs that the dataset mentions, by the names that an entry would store. */
  readonly urls: ReadonlyMap<string, string>;
  /** Digests of those files' sizes and of a sample of their contents, which a copy keeps. */
  readonly sizes: string;
  readonly sample: string;
  /** Reading the dataset again is sure to put each element where it was. */
  readonly isRepeatable: boolean;
}

const OWN_MODULES = new URL('../..', import.meta.url).href;
const LIKE_A_PATH = /^[^\n]*(?:[/\\][^\n/\\]+|\.\w{1,10})$/;
const LONGEST_PATH = 1024;
/** Deep enough for a list of records with a list of paths in each. */
const MAX_DEPTH = 8;

export async function keyOf(root: Node, given: unknown, signal: AbortSignal): Promise<CacheKey> {
  const recipe = new Recipe();
  recipe.addDataset(root);
  const [parts, listed] = await Promise.all([
    Promise.all(recipe.parts),
    Promise.all(recipe.listers.map((list) => list(signal).catch(() => []))),
  ]);
  const paths = [...new Set([...listed.flat(), ...recipe.mentioned])];
  const versions = await versionsOf(paths, signal);
  const files = paths.filter((_, i) => versions[i] !== undefined);
  const found = versions.filter((version) => version !== undefined);
  const contents = [parts, given, files.map(publicName), found.map(({ version }) => version)];
  return {
    // In hexadecimal, since some file systems cannot tell the cases of a letter apart.
    name: createHash('sha256').update(digest(contents)).digest('hex').slice(0, 18),
    files: new Set(files),
    listings: recipe.listings,
    urls: new Map(recipe.urls.map((url) => [storedName(url), url])),
    sizes: digest(found.map(({ size }) => size)),
    sample: digest(await sampleContents(files, signal)),
    isRepeatable: recipe.isRepeatable,
  };
}

/** The parameters that affect output, and the functions, which a fingerprint leaves out. */
function materialOf({ operator, params }: Node): unknown {
  if (operator.identity === undefined) return params;
  const functions = Object.values(params as object).filter((part) => typeof part === 'function');
  return [operator.identity(params), functions];
}

/** A bound function shows no source, so its name is all that tells it from another. */
const textOf = (fn: () => unknown): string =>
  String(fn).endsWith('{ [native code] }') ? fn.name : String(fn);

/** Collects what a dataset's elements depend on, as far as that shows without running it. */
class Recipe {
  readonly parts: unknown[] = [];
  readonly listers: ((signal: AbortSignal) => Promise<string[]>)[] = [];
  readonly listings = new Set<string>();
  /** Strings in sources and in kernels' arguments that may name files. */
  readonly mentioned: string[] = [];
  /** No request is made for one of these unless a reader has read it. */
  readonly urls: string[] = [];
  isRepeatable = true;
  readonly #seen = new Set<unknown>();

  addDataset(root: Node): void {
    this.parts.push(fingerprintOf(root, () => undefined));
    for (const node of placesOf(root)) {
      const { op, operator } = node;
      const lister = listerOf(node);
      const call = callOf(node);
      const listing = listingOf(node);
      if (listing !== undefined) this.listings.add(listing);
      this.parts.push(op);
      if (operator.tolerance !== undefined || op === 'fromGenerator') this.isRepeatable = false;
      if (operator.hasOpenOrder?.(node.params)) this.isRepeatable = false;
      if (lister !== undefined) this.listers.push(lister);
      else if (call !== undefined) this.#add(call.fn, 0);
      else if (operator.tolerance === undefined) this.#add(materialOf(node), 0);
    }
  }

  #add(value: unknown, depth: number): void {
    if (typeof value === 'function') return this.#addFunction(value, depth);
    if (typeof value === 'string' && isHttp(value)) return void this.urls.push(value);
    if (typeof value === 'string' && value.length < LONGEST_PATH && LIKE_A_PATH.test(value)) {
      this.mentioned.push(resolve(value));
    }
    if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return;
    if (depth === MAX_DEPTH || this.#seen.has(value)) return;
    this.#seen.add(value);
    const dataset = nodeOf(value);
    if (dataset !== undefined) return this.addDataset(dataset);
    for (const part of isTensor(value) ? [value.data] : Object.values(value)) {
      this.#add(part, depth + 1);
    }
  }

  /** One of millrace's own kernels counts by name, so that an upgrade keeps the cache. */
  #addFunction(fn: unknown, depth: number): void {
    const kernel = kernelOf(fn);
    if (kernel === undefined) return void this.parts.push(textOf(fn as () => unknown));
    const { definition, args } = kernel;
    const { origin } = definition;
    const isOwn = 'moduleUrl' in origin && origin.moduleUrl.startsWith(OWN_MODULES);
    this.parts.push(
      isOwn
        ? findAddress(definition).then((address) => ['keys' in address && address.keys, args])
        : definition.text,
    );
    this.#add(args, depth + 1);
  }
}
