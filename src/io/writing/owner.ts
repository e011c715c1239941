import { readFile, readlink } from 'node:fs/promises';
import { hostname } from 'node:os';
import { digest } from '../../digest.ts';
import { systemCodeOf } from '../../file-error.ts';

/** A process, in a way that no later one repeats. */
export interface Owner {
  /** Process ids can be compared only where this is equal: one boot of one host or container. */
  readonly machine: string;
  readonly pid: number;
  /** When it started, in the system's own ticks, or 0 if the system does not tell. */
  readonly start: number;
}

// Counted from the field after the command's name in /proc/PID/stat.
const STATE_FIELD = 0;
const START_FIELD = 19;

const orEmpty = (text: Promise<string>): Promise<string> => text.catch(() => '');

async function statusOf(pid: number | 'self'): Promise<{ start: number; isZombie: boolean }> {
  const text = await orEmpty(readFile(`/proc/${pid}/stat`, 'latin1'));
  const fields = text.slice(text.lastIndexOf(')') + 2).split(' ');
  return { start: Number(fields[START_FIELD] ?? 0), isZombie: fields[STATE_FIELD] === 'Z' };
}

export async function thisProcess(): Promise<Owner> {
  const [boot, namespace, self, { start }] = await Promise.all([
    orEmpty(readFile('/proc/sys/kernel/random/boot_id', 'latin1')),
    orEmpty(readlink('/proc/self/ns/pid')),
    orEmpty(readlink('/proc/self')),
    statusOf('self'),
  ]);
  const { pid } = process;
  // A container may have been given a /proc that counts processes in another way.
  return {
    machine: digest([hostname(), boot, namespace]),
    pid,
    start: self === String(pid) ? start : 0,
  };
}

/** Undefined where the system cannot tell. That includes this process, whose threads may end. */
export async function isRunning(owner: Owner, self: Owner): Promise<boolean | undefined> {
  if (owner.machine !== self.machine) return undefined;
  try {
    process.kill(owner.pid, 0);
  } catch (error) {
    if (systemCodeOf(error) === 'ESRCH') return false;
  }
  const { start, isZombie } = await statusOf(owner.pid);
  if (start === 0 || owner.start === 0 || self.start === 0) return undefined;
  if (isZombie || start !== owner.start) return false;
  return owner.pid === self.pid ? undefined : true;
}
