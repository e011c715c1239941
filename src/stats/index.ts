export type { Histogram, NodeStats, Stats, Venue } from './types.ts';
