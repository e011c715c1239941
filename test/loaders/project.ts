import { execFile } from 'node:child_process';
import { cp, mkdir, mkdtemp, readFile, realpath, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

export const ROOT = fileURLToPath(new URL('../../../', import.meta.url));

const PLAIN_OUTPUT = { ...process.env, FORCE_COLOR: undefined };

type Manifest = Record<'dependencies' | 'optionalDependencies', object>;

/** A temporary folder with the built package in its node_modules. Loaders treat a link differently. */
export async function createProject(): Promise<string> {
  const project = await realpath(await mkdtemp(join(tmpdir(), 'millrace-project-')));
  const modules = join(project, 'node_modules');
  for (const path of ['package.json', 'dist/src']) {
    await cp(join(ROOT, path), join(modules, 'millrace', path), { recursive: true });
  }
  const manifest = JSON.parse(await readFile(join(ROOT, 'package.json'), 'utf8')) as Manifest;
  const needed = Object.keys({ ...manifest.dependencies, ...manifest.optionalDependencies });
  for (const name of [...needed, 'tsx', '@types/node']) {
    await mkdir(dirname(join(modules, name)), { recursive: true });
    await symlink(join(ROOT, 'node_modules', name), join(modules, name), 'junction');
  }
  return project;
}

export async function write(path: string, contents: string | Uint8Array): Promise<void> {
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, contents);
}

/** What a script prints. It rejects with all of the output if the script fails. */
export async function runNode(cwd: string, args: readonly string[]): Promise<string> {
  try {
    return (await promisify(execFile)(process.execPath, args, { cwd, env: PLAIN_OUTPUT })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`${message}\n${stdout}`);
  }
}

/** Type-checks files under `strict`, and writes the JavaScript beside them. */
export async function compile(
  project: string,
  files: readonly string[],
  { skipLibCheck = false } = {},
): Promise<void> {
  const compilerOptions = {
    skipLibCheck,
    strict: true,
    target: 'es2022',
    lib: ['es2023'],
    module: 'nodenext',
    types: ['node'],
    // Declarations fail where an inferred type is one that the package does not export.
    declaration: true,
    rewriteRelativeImportExtensions: true,
  };
  await write(join(project, 'tsconfig.build.json'), JSON.stringify({ compilerOptions, files }));
  await runNode(project, [
    join(ROOT, 'node_modules/typescript/bin/tsc'),
    '-p',
    'tsconfig.build.json',
  ]);
}
