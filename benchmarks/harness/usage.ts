import { readdirSync, readFileSync } from 'node:fs';

export const MEBIBYTE = 2 ** 20;

/** Figures from /proc are NaN elsewhere. */
const HAS_PROC = process.platform === 'linux';

/** /proc counts time in ticks of this length on every architecture that Node supports. */
const MICROSECONDS_PER_TICK = 10_000;

export function cpuMicroseconds(): number {
  const { user, system } = process.cpuUsage();
  return user + system;
}

export function mainThreadMicroseconds(): number {
  if (!HAS_PROC) return NaN;
  const stat = readFileSync(`/proc/self/task/${process.pid}/stat`, 'utf8');
  const [user, system] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .slice(11, 13);
  return (Number(user) + Number(system)) * MICROSECONDS_PER_TICK;
}

export function rss(): number {
  return process.memoryUsage.rss() / MEBIBYTE;
}

/** On Linux, `maxRSS` starts at the parent's size, and VmHWM does not. */
export function peakRss(): number {
  return (HAS_PROC ? procField('status', 'VmHWM') : process.resourceUsage().maxRSS) / 1024;
}

export function threadCount(): number {
  return HAS_PROC ? procField('status', 'Threads') : NaN;
}

export function descriptorCount(): number {
  return HAS_PROC ? readdirSync('/proc/self/fd').length : NaN;
}

/** The numbers of the cores that this process may run on. None where that is not known. */
export function allowedCores(): number[] {
  if (!HAS_PROC) return [];
  const [, list] = /^Cpus_allowed_list:\s*(.*)/m.exec(readFileSync('/proc/self/status', 'utf8'))!;
  return list.split(',').flatMap((range) => {
    const [first, last = first] = range.split('-').map(Number);
    return Array.from({ length: last - first + 1 }, (_, i) => first + i);
  });
}

/** By every thread, from files, the page cache and pipes alike. */
export function bytesRead(): number {
  return HAS_PROC ? procField('io', 'rchar') : NaN;
}

function procField(file: 'status' | 'io', name: string): number {
  const fields = readFileSync(`/proc/self/${file}`, 'utf8');
  return Number(new RegExp(`^${name}:\\s*(\\d+)`, 'm').exec(fields)?.[1]);
}
