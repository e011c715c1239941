import { countOf, formatClock, formatCount, formatRate } from '../output/units.ts';
import type { Total } from './forecast.ts';

export interface Standing {
  readonly position: number;
  /** Elements a second. */
  readonly rate: number | undefined;
  readonly total: Total | undefined;
  readonly elapsedMs: number;
}

const BAR_WIDTH = 24;
const LEAST_BAR_WIDTH = 8;

/** Given a width, it has a bar and fits: a line that wraps could not be drawn again. */
export function progressLine(standing: Standing, width?: number): string {
  const { position, rate, total, elapsedMs } = standing;
  const pace = rate === undefined ? [] : [formatRate(rate)];
  if (total === undefined || position > total.count) {
    return [countOf(position, 'element'), ...pace, formatClock(elapsedMs)]
      .join('  ')
      .slice(0, width);
  }
  const about = total.isExact ? '' : '~';
  const fraction = total.count === 0 ? 1 : position / total.count;
  const text = [
    `${Math.floor(100 * fraction)}%`,
    `${formatCount(position)}/${about}${formatCount(total.count)}`,
    ...pace,
    ...(rate ? [`${about}${formatClock((1000 * (total.count - position)) / rate)} left`] : []),
  ].join('  ');
  const room = Math.min(BAR_WIDTH, (width ?? 0) - text.length - 1);
  if (room < LEAST_BAR_WIDTH) return text.slice(0, width);
  return `${'█'.repeat(Math.floor(room * fraction)).padEnd(room, '░')} ${text}`;
}
