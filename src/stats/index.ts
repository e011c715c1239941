export { flattenStats } from './flatten.ts';
export { observeStats, type Meter, type ObserveOptions } from './open-telemetry.ts';
export { toPrometheus, type PrometheusOptions } from './prometheus.ts';
export type { Histogram, NodeStats, Stats, Venue } from './types.ts';
