import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Report } from './job.ts';
import { runProcess } from './process.ts';

type Library = 'tf.data' | 'PyTorch' | 'torchdata' | 'pyarrow';

export interface Peer {
  readonly library: Library;
  readonly version: string;
  readonly python: string;
  run(job: object): Promise<Report>;
}

const SCRIPTS: Readonly<Record<Library, string>> = {
  'tf.data': 'tfdata.py',
  PyTorch: 'torch_loader.py',
  torchdata: 'torch_loader.py',
  pyarrow: 'pyarrow_csv.py',
};

const ENVIRONMENT = { TF_CPP_MIN_LOG_LEVEL: '2', PYTHONDONTWRITEBYTECODE: '1' };

const scriptPath = (path: string): string =>
  fileURLToPath(new URL(`../../../benchmarks/${path}`, import.meta.url));

/** The peers that are installed in this Python. */
export function findPeers(python: string): Peer[] {
  const found = Object.entries(versionsIn(python)) as [Library, string][];
  if (found.length === 0) {
    throw new Error(`${python} has none of tensorflow, torch with torchvision, and pyarrow.`);
  }
  return found.map(([library, version]) => ({
    library,
    version: `${library} ${version}`,
    python,
    run: (job) => runProcess(python, [scriptPath(`peers/${SCRIPTS[library]}`)], job, ENVIRONMENT),
  }));
}

/** A list of one peer or none, to spread among the contenders. */
export function peersOf(peers: readonly Peer[], library: Library): Peer[] {
  return peers.filter((peer) => peer.library === library).slice(0, 1);
}

/** Runs a script from data/ in the Python that has this peer. */
export function runDataScript({ python }: Peer, name: string, args: readonly string[]): void {
  execFileSync(python, [scriptPath(`data/${name}`), ...args], {
    env: { ...process.env, ...ENVIRONMENT },
  });
}

function versionsIn(python: string): Partial<Record<Library, string>> {
  try {
    return JSON.parse(
      execFileSync(python, [scriptPath('peers/versions.py')], { encoding: 'utf8' }),
    );
  } catch (cause) {
    throw new Error(`Cannot run ${python}. Give --python the path of a Python 3.10 or later.`, {
      cause,
    });
  }
}
