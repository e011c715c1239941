import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { findPeers, type Peer } from './python.ts';

export interface Settings {
  readonly seconds: number;
  readonly rounds: number;
  /** Contenders run only if their name has this text, in any letter case. */
  readonly only: string;
  readonly data: string | undefined;
  readonly photos: string | undefined;
  readonly peers: readonly Peer[];
}

interface Command {
  readonly names: readonly string[];
  readonly settings: Settings;
}

export function usage(workloads: Readonly<Record<string, { readonly title: string }>>): string {
  return [
    'Usage: npm run bench -- [WORKLOAD ...] [OPTION ...]',
    '',
    ...Object.entries(workloads).map(([name, { title }]) => `  ${name.padEnd(18)}${title}`),
    '',
    '  --python PATH     a Python that has tf.data, PyTorch or pyarrow; may be repeated',
    '  --photos FOLDER   JPEGs at any depth (default: generated pictures)',
    '  --data FOLDER     what data/make_data.py wrote (default: generated with --python)',
    '  --only TEXT       the contenders with this in their name, such as millrace',
    '  --seconds N       length of each timed run (default 3)',
    '  --rounds N        runs of each contender (default 3)',
  ].join('\n');
}

export function parseCommandLine(known: readonly string[]): Command | 'help' {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      python: { type: 'string', multiple: true, default: [] },
      photos: { type: 'string' },
      data: { type: 'string' },
      only: { type: 'string', default: '' },
      seconds: { type: 'string', default: '3' },
      rounds: { type: 'string', default: '3' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return 'help';
  const names = positionals.length === 0 ? known : positionals.map((name) => match(name, known));
  const seconds = Number(values.seconds);
  const rounds = Number(values.rounds);
  if (!(Number.isFinite(seconds) && seconds > 0)) {
    throw new Error(`--seconds must be a number above 0, but is ${values.seconds}.`);
  }
  if (!(Number.isInteger(rounds) && rounds > 0)) {
    throw new Error(`--rounds must be a whole number above 0, but is ${values.rounds}.`);
  }
  const [photos, data] = [values.photos, values.data].map((path) => path && fromCaller(path));
  const pythons = values.python.map((path) => (/[/\\]/.test(path) ? fromCaller(path) : path));
  const peers = pythons.flatMap(findPeers);
  return { names, settings: { seconds, rounds, only: values.only, data, photos, peers } };
}

function match(name: string, known: readonly string[]): string {
  const found = known.find((each) => each.toLowerCase() === name.toLowerCase());
  if (found !== undefined) return found;
  throw new Error(`There is no workload ${name}. Choose from ${known.join(', ')}.`);
}

/** npm runs scripts in the package's folder, and keeps the caller's in INIT_CWD. */
function fromCaller(path: string): string {
  return resolve(process.env.INIT_CWD ?? '.', path);
}
