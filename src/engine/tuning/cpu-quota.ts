import { existsSync, readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { dirname, join } from 'node:path';

let cores: number | undefined;

/** Node 20 counts the host's cores inside a container, where threads beyond the quota are throttled. */
export function usableCores(): number {
  return (cores ??= Math.min(availableParallelism(), Math.ceil(cpuQuota())));
}

/** The cores' worth of time that this process's control group, or any above it, allows. */
export function cpuQuota(root = '/'): number {
  const read = (...path: string[]): string => {
    const file = join(root, ...path);
    return existsSync(file) ? readFileSync(file, 'utf8') : '';
  };
  let least = Infinity;
  const groups = read('proc/self/cgroup').matchAll(/^\d+:([^:]*):(\/.*)$/gm);
  for (const [, controllers, path] of groups) {
    if (controllers !== '' && !controllers.split(',').includes('cpu')) continue;
    // A container may see its own group as the root, under which the listed path does not exist.
    for (const group of upFrom(path)) {
      const [quota, period] =
        controllers === ''
          ? read('sys/fs/cgroup', group, 'cpu.max').split(' ')
          : ['quota', 'period'].map((part) =>
              read('sys/fs/cgroup/cpu', group, `cpu.cfs_${part}_us`),
            );
      const share = Number(quota) / Number(period);
      if (share > 0) least = Math.min(least, share);
    }
  }
  return least;
}

const upFrom = (path: string): string[] =>
  path === '/' ? [path] : [path, ...upFrom(dirname(path))];
