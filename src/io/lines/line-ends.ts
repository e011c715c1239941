import type { CodeUnits } from './encoding.ts';

/** The line ends in a block, in bytes from its start. */
export interface LineEnds {
  /** Where each line's text stops. */
  readonly stops: number[];
  /** Where the line after it starts. */
  readonly nexts: number[];
  /** What follows this needs the next block: half a code unit, or a CR that an LF may follow. */
  readonly settled: number;
  readonly hasCarriageReturn: boolean;
}

export function findLineEnds(block: Buffer, units: CodeUnits, isLast: boolean): LineEnds {
  const { bytes, lineFeed, carriageReturn } = units;
  // Searching a string is several times cheaper per call than searching a Buffer.
  let view = block.toString(units.view);
  if (!isLast && view.endsWith(carriageReturn)) view = view.slice(0, -1);

  const stops: number[] = [];
  const nexts: number[] = [];
  let feed = view.indexOf(lineFeed);
  let carriage = view.indexOf(carriageReturn);
  const hasCarriageReturn = carriage !== -1;
  while (feed !== -1 || carriage !== -1) {
    const isCarriage = carriage !== -1 && (feed === -1 || carriage < feed);
    const stop = isCarriage ? carriage : feed;
    const next = isCarriage && feed === carriage + 1 ? stop + 2 : stop + 1;
    stops.push(stop * bytes);
    nexts.push(next * bytes);
    if (isCarriage) carriage = view.indexOf(carriageReturn, next);
    if (feed !== -1 && feed < next) feed = view.indexOf(lineFeed, next);
  }
  return { stops, nexts, settled: isLast ? block.length : view.length * bytes, hasCarriageReturn };
}
