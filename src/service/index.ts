export { distribute } from './distribute.ts';
export { distributeWrite } from './distribute-write.ts';
export type { DistributeOptions, DistributeWriteOptions, Sharding } from './types.ts';
