import { execFile } from 'node:child_process';
import { mkdir } from 'node:fs/promises';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { ROOT } from '../loaders/project.ts';

/** As in a user's shell: with this Node, and without the checkout's programs or npm's settings for it. */
const USER_ENV = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(package|lifecycle|config_local)/.test(name),
    ),
  ),
  PATH: [dirname(process.execPath), ...process.env.PATH!.split(delimiter)]
    .filter((folder) => !folder.includes('node_modules'))
    .join(delimiter),
  FORCE_COLOR: undefined,
};

/** What a program prints. It rejects with all of the output if the program fails. */
export async function run(
  cwd: string,
  [program, ...args]: readonly string[],
  env: NodeJS.ProcessEnv = {},
): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { cwd, env: { ...USER_ENV, ...env } })).stdout;
  } catch (error) {
    const { message, stdout } = error as Error & { stdout: string };
    throw new Error(`${message}\n${stdout}`);
  }
}

export const binOf = (project: string, name: string): string =>
  join(project, 'node_modules/.bin', name);

/** The checkout as it is built. */
export async function pack(folder: string): Promise<string> {
  const name = await run(folder, ['npm', 'pack', '--silent', '--ignore-scripts', ROOT]);
  return join(folder, name.trim());
}

export async function install(project: string, source: string, ...flags: string[]): Promise<void> {
  await mkdir(project);
  const quick = ['--prefer-offline', '--no-audit', '--no-fund'];
  await run(project, ['npm', 'install', '--prefix', project, ...quick, ...flags, source]);
}
