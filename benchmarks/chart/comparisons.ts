export interface Bar {
  readonly name: string;
  readonly rate: number;
  /** The rate over that of the best tf.data. */
  readonly ratio: number;
  readonly isOurs: boolean;
}

export interface Comparison {
  readonly title: string;
  /** Such as `Images/s`. */
  readonly unit: string;
  /** millrace's rows, then the best row of each peer, the fastest first. */
  readonly bars: readonly Bar[];
}

const WORKLOADS = ['A', 'B', 'C', 'D', 'E1'];
export const BASELINE = 'tf.data';

/** Reads the tables that `npm run bench` prints. */
export function readComparisons(markdown: string): Comparison[] {
  const sections = markdown.split(/^#+ /m);
  return WORKLOADS.map((workload) => {
    const section = sections.find(
      (text) => text.startsWith(`${workload}: `) && text.includes('| Contender'),
    );
    if (section === undefined) throw new Error(`Workload ${workload} has no table.`);
    return readComparison(section);
  });
}

function readComparison(section: string): Comparison {
  const title = /: (.*)/.exec(section)![1];
  const [table] = /^\| Contender.*(\r?\n\|.*)+/m.exec(section)!;
  const [[, unit], , ...cells] = table.split('\n').map(cellsOf);
  const rows = cells
    .map(([label, figure]) => ({ label, rate: parseRate(figure) }))
    .sort((a, b) => b.rate - a.rate);

  // A target is set for each bold row. The others of millrace show options that few will use.
  const ours = rows
    .filter(({ label }) => label.startsWith('**'))
    .map(({ label, rate }) => ({ name: label.replaceAll(/[*`]/g, ''), rate, isOurs: true }));
  const peers = rows
    .filter(({ label }) => !label.includes('millrace') && !label.startsWith('floor'))
    .map(({ label, rate }) => ({ name: label.split(/ `|,/)[0], rate, isOurs: false }))
    .filter(({ name }, place, all) => all.findIndex((peer) => peer.name === name) === place);

  const baseline = peers.find(({ name }) => name === BASELINE);
  if (ours.length === 0 || baseline === undefined) {
    throw new Error(
      `The table of "${title}" needs a bold row for millrace, and one for ${BASELINE}.`,
    );
  }
  const bars = [...ours, ...peers].map((bar) => ({ ...bar, ratio: bar.rate / baseline.rate }));
  return { title, unit, bars };
}

function cellsOf(row: string): string[] {
  return row
    .split('|')
    .slice(1, -1)
    .map((cell) => cell.trim());
}

/** The median in a cell such as `1,503 (1,157 to 1,540)` or `12M`. */
function parseRate(figure: string): number {
  const median = /^([\d,.]+)(M?)(?: |$)/.exec(figure);
  if (median === null) throw new Error(`"${figure}" is not a rate.`);
  return Number(median[1].replaceAll(',', '')) * (median[2] === 'M' ? 1e6 : 1);
}
