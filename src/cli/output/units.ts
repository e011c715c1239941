const WHOLE = new Intl.NumberFormat('en-US', { maximumFractionDigits: 0 });
const SHORT = new Intl.NumberFormat('en-US', { maximumSignificantDigits: 3 });
const COMPACT = new Intl.NumberFormat('en-US', {
  maximumSignificantDigits: 3,
  notation: 'compact',
});

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

export const formatCount = (count: number): string => WHOLE.format(count);

/** Three digits at most, as in 12.3K. */
export const formatCompact = (value: number): string => COMPACT.format(value);

export const formatRate = (perSecond: number): string => `${formatCompact(perSecond)}/s`;

export const formatPercent = (fraction: number): string => `${Math.round(100 * fraction)}%`;

export const countOf = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

export function formatBytes(bytes: number): string {
  if (bytes === Infinity) return 'any amount';
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), BYTE_UNITS.length - 1);
  return `${SHORT.format(bytes / 1024 ** power)} ${BYTE_UNITS[power]}`;
}

export function formatDuration(ms: number): string {
  if (ms === 0) return '0';
  if (ms < 0.9995e-3) return `${SHORT.format(ms * 1e6)} ns`;
  if (ms < 0.9995) return `${SHORT.format(ms * 1000)} µs`;
  if (ms < 999.5) return `${SHORT.format(ms)} ms`;
  return ms < 59_500 ? `${SHORT.format(ms / 1000)} s` : formatClock(ms);
}

/** To the second, or for hours to the minute. */
export function formatClock(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  if (minutes < 60) return `${minutes} min ${seconds % 60} s`;
  return `${formatCount(Math.floor(minutes / 60))} h ${minutes % 60} min`;
}
