import { realpathSync, statSync } from 'node:fs';
import { isAbsolute, relative, resolve, sep } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { invalidArgument, MillraceError, show } from '../errors.ts';
import { toPath } from '../io/locations.ts';

const MODULE_NAME = /\.[cm]?[jt]sx?$/;
/** What would make a path absolute or a URL on some system. */
const NOT_RELATIVE = /^[/\\]|^[a-z][a-z\d+.-]*:|\0/i;
/** The base under which paths start from the working directory. Any other ends in a slash. */
const FROM_CWD = '.';
const MAX_FOLDERS = 256;

/** The folder that the paths of kernels' modules start from, and that loading never leaves. */
export class KernelRoot {
  readonly #folder: string;
  readonly #isGiven: boolean;
  readonly #realPaths = new Map<string, string | undefined>();
  #base: string | undefined;

  constructor(given: unknown) {
    const location = given instanceof URL ? given.href : given;
    if (location !== undefined && (typeof location !== 'string' || location === '')) {
      throw invalidArgument(`kernelRoot must be the path of a folder, but got ${show(given)}.`);
    }
    const folder = resolve(toPath(location ?? '.'));
    this.#isGiven = location !== undefined;
    this.#folder = realPathOf(folder) ?? folder;
  }

  /** The path to store. Only from the default root may it lead outside, for a loader to allow. */
  pathOf(moduleUrl: string): string {
    const { protocol, search, hash } = new URL(moduleUrl);
    if (protocol !== 'file:' || search + hash !== '' || !MODULE_NAME.test(moduleUrl)) {
      throw invalidArgument(
        `The kernel's module ${show(moduleUrl)} is not a plain JavaScript or TypeScript file, ` +
          'so no path can stand for it. Move the kernel to one, or use inline().',
      );
    }
    const file = fileURLToPath(moduleUrl);
    const real = this.#realPathOf(file) ?? file;
    const path = relative(this.#folder, real);
    if (isAbsolute(path) || (this.#isGiven && !this.#holds(real))) throw this.#outside(real);
    const spelt = path.split(sep).join('/');
    return NOT_RELATIVE.test(spelt) ? `./${spelt}` : spelt;
  }

  /** The URL of the file inside the root that a stored path stands for. `all` gives the graph's. */
  locate(path: string, all: () => readonly string[]): string {
    if (NOT_RELATIVE.test(path) || !MODULE_NAME.test(path)) {
      throw invalidArgument(
        `The kernel's module ${show(path)} is not a relative path to JavaScript or TypeScript.`,
      );
    }
    const file = this.#place(path, (this.#base ??= this.#chooseBase(all())));
    const real = this.#realPathOf(file);
    if (!this.#holds(real ?? file)) throw this.#outside(real ?? file);
    if (real !== undefined && statSync(real).isFile()) return pathToFileURL(real).href;
    throw new MillraceError(
      'ERR_NOT_FOUND',
      `The kernel's module ${path} is not in ${this.#folder}. Pass the folder that has it as kernelRoot.`,
    );
  }

  /**
   * A root that was given need not be the one that the paths start from. It may lie above or below
   * the working directory, or be a copy of the kernels' own folder. A base is the start of the paths
   * that the root stands for. One serves all modules, so that none is taken for its namesake.
   */
  #chooseBase(paths: readonly string[]): string {
    if (!this.#isGiven) return '';
    const isThere = (path: string, base: string): boolean => {
      const file = this.#place(path, base);
      return this.#holds(file) && this.#realPathOf(file) !== undefined;
    };
    const bases = ['', FROM_CWD, ...sharedFolders(paths)];
    return bases.find((base) => paths.every((path) => isThere(path, base))) ?? '';
  }

  #place(path: string, base: string): string {
    return base === FROM_CWD ? resolve(path) : resolve(this.#folder, path.slice(base.length));
  }

  #holds(file: string): boolean {
    const path = relative(this.#folder, file);
    return !isAbsolute(path) && path.split(sep)[0] !== '..';
  }

  #realPathOf(file: string): string | undefined {
    if (!this.#realPaths.has(file)) this.#realPaths.set(file, realPathOf(file));
    return this.#realPaths.get(file);
  }

  #outside(file: string): MillraceError {
    return invalidArgument(
      `The kernel's module ${file} is outside kernelRoot, which is ${this.#folder}. ` +
        'Pass a kernelRoot that holds it, if you trust all of the code there.',
    );
  }
}

/** `a/` and `a/b/`, if all the paths begin with `a/b/`. */
function sharedFolders(paths: readonly string[]): string[] {
  const names = paths[0].split('/', MAX_FOLDERS).slice(0, -1);
  return names
    .map((_, i) => `${names.slice(0, i + 1).join('/')}/`)
    .filter((folder) => paths.every((path) => path.startsWith(folder)));
}

function realPathOf(path: string): string | undefined {
  try {
    return realpathSync(path);
  } catch {
    return undefined;
  }
}
