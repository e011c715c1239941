import type { Stats } from '../../stats/types.ts';
import { formatPercent } from '../output/units.ts';
import type { Measured } from './measure.ts';

/** A time as a part of the whole run. */
export const shareOf = (ms: number, { elapsedMs }: Stats): number =>
  elapsedMs > 0 ? Math.min(1, ms / elapsedMs) : 0;

export const rateOf = ({ elements, stats }: Measured): number =>
  elements === 0 ? 0 : (1000 * elements) / stats.elapsedMs;

export const formatShare = (ms: number, stats: Stats): string => formatPercent(shareOf(ms, stats));

/** How busy the pool was, or undefined if it was off. */
export function formatPoolUse(stats: Stats): string | undefined {
  const { allowed, busyMs } = stats.threads;
  return allowed === 0 ? undefined : formatShare(busyMs / allowed, stats);
}
