import type * as BullMq from 'bullmq';
import type * as IoRedis from 'ioredis';
import { requiredPackage } from '../../kernels/optional.ts';

const required = <T>(name: string): (() => T) =>
  requiredPackage<T>(name, 'The data service', 'bullmq ioredis');

export const bullmq = required<typeof BullMq>('bullmq');
export const ioredis = required<typeof IoRedis>('ioredis');
