import type { Link } from './link.ts';

const FEWEST_LANES = 2;
const MOST_LANES = 4096;
const LINGER_MS = { least: 100, most: 2000 };
const SMALLEST_WINDOW = 64 * 1024;
const LARGEST_WINDOW = 8 * 1024 * 1024;

/** Enough that a worker finds its next split waiting, and few enough that their messages fit the budget. */
export function laneCount({ slots, largest }: Link, consumers: number, budget: number): number {
  const useful = Math.ceil((1.5 * slots) / consumers) + FEWEST_LANES;
  const affordable = Math.floor(budget / (2 * Math.max(largest, SMALLEST_WINDOW)));
  return Math.max(FEWEST_LANES, Math.min(useful, affordable, MOST_LANES));
}

/** A lane can overshoot its window by one message, so the windows get half of the budget. */
export const windowFor = (lanes: number, budget: number): number =>
  Math.floor(Math.max(SMALLEST_WINDOW, Math.min(LARGEST_WINDOW, budget / (2 * lanes))));

/** Each message wakes three processes. With this, a fleet sends about 1,000 a second that are not full. */
export const lingerFor = ({ slots }: Link): number =>
  Math.max(LINGER_MS.least, Math.min(LINGER_MS.most, slots));
