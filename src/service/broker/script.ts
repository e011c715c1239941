import type { Redis } from 'ioredis';

type Argument = string | number | Buffer;
type Command = (...args: Argument[]) => Promise<unknown>;

export type Script<Reply> = (
  redis: Redis,
  keys: readonly string[],
  ...args: Argument[]
) => Promise<Reply>;

/** A Lua script as a function. Strings in its reply come as buffers, and nil as null. */
export function script<Reply>(name: string, lua: string): Script<Reply> {
  const command = `millrace-${name}`;
  return (redis, keys, ...args) => {
    if (!(command in redis)) redis.defineCommand(command, { lua });
    const call = (redis as unknown as Record<string, Command>)[`${command}Buffer`];
    return call.call(redis, keys.length, ...keys, ...args) as Promise<Reply>;
  };
}

/** Sets `now` to the broker's time in milliseconds, so that no two clocks are ever compared. */
export const NOW = `
  local time = redis.call('TIME')
  local now = time[1] * 1000 + math.floor(time[2] / 1000)`;
