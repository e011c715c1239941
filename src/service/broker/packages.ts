import type * as BullMq from 'bullmq';
import type * as IoRedis from 'ioredis';
import { MillraceError } from '../../errors.ts';
import { optionalPackage } from '../../kernels/image/optional.ts';

export const bullmq = required<typeof BullMq>('bullmq');
export const ioredis = required<typeof IoRedis>('ioredis');

function required<T>(name: string): () => T {
  const load = optionalPackage<T>(name);
  return () => {
    const { module, error } = load();
    if (module !== undefined) return module;
    const message = `The data service needs ${name}, which did not load. Run: npm install bullmq ioredis`;
    throw new MillraceError('ERR_UNSUPPORTED', message, { cause: error });
  };
}
