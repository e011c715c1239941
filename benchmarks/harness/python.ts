import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Report } from './job.ts';
import { runProcess } from './process.ts';

type Library = 'tf.data' | 'PyTorch' | 'torchdata';

export interface Peer {
  readonly library: Library;
  readonly version: string;
  run(job: object): Promise<Report>;
}

const SCRIPTS: Readonly<Record<Library, string>> = {
  'tf.data': 'tfdata.py',
  PyTorch: 'torch_loader.py',
  torchdata: 'torch_loader.py',
};

const ENVIRONMENT = { TF_CPP_MIN_LOG_LEVEL: '2', PYTHONDONTWRITEBYTECODE: '1' };

const scriptPath = (name: string): string =>
  fileURLToPath(new URL(`../../../benchmarks/peers/${name}`, import.meta.url));

/** The peers that are installed in this Python. */
export function findPeers(python: string): Peer[] {
  const found = Object.entries(versionsIn(python)) as [Library, string][];
  if (found.length === 0) {
    throw new Error(`${python} has neither tensorflow nor torch with torchvision.`);
  }
  return found.map(([library, version]) => ({
    library,
    version: `${library} ${version}`,
    run: (job) => runProcess(python, scriptPath(SCRIPTS[library]), job, ENVIRONMENT),
  }));
}

/** A list of one peer or none, to spread among the contenders. */
export function peersOf(peers: readonly Peer[], library: Library): Peer[] {
  return peers.filter((peer) => peer.library === library).slice(0, 1);
}

function versionsIn(python: string): Partial<Record<Library, string>> {
  try {
    return JSON.parse(execFileSync(python, [scriptPath('versions.py')], { encoding: 'utf8' }));
  } catch (cause) {
    throw new Error(`Cannot run ${python}. Give --python the path of a Python 3.10 or later.`, {
      cause,
    });
  }
}
