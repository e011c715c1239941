import { readFileSync } from 'node:fs';
import { basename } from 'node:path';
import { settingsFor } from '../../test/support/s3-settings.ts';
import { cutting, delayed, serveFiles, WebServer } from '../../test/support/web-server.ts';
import type { Job } from '../contenders/records.ts';
import { examplesPart } from '../data/examples.ts';
import { describePart, partIn } from '../data/parts.ts';
import { runNode } from '../harness/process.ts';
import { checked, runRounds, type Contender } from '../harness/rounds.ts';
import type { Workload } from '../harness/run.ts';
import { COLUMNS } from './files.ts';

const DELAY_MS = 50;
const CUT_SHARE = 0.2;

export const remote: Workload = {
  title: `workload B from a server that adds ${DELAY_MS} ms to each request`,
  async run(settings) {
    const { data, seconds } = settings;
    const part = data === undefined ? await examplesPart() : partIn(data, 'records');
    const objects = new Map(
      part.files.map((file) => [`data/${basename(file)}`, readFileSync(file)]),
    );
    // To a client that only reads whole keys, a web server is a bucket too.
    const steady = await WebServer.start(delayed(serveFiles(objects), DELAY_MS));
    const flaky = await WebServer.start(delayed(cutting(serveFiles(objects), CUT_SHARE), DELAY_MS));
    const under = (root: string): string[] => [...objects.keys()].map((key) => root + key);
    const contender = (name: string, files: readonly string[], { url } = steady): Contender => ({
      name,
      async run() {
        const job: Job = { seconds, files, variant: 'interleaved' };
        return checked(await runNode('records', job, settingsFor(url)), part.expected);
      },
    });
    const cuts = `${100 * CUT_SHARE}% of connections cut`;
    const contenders = [
      contender('millrace, local files', part.files),
      contender('millrace, `http://`', under(`${steady.url}/`)),
      contender('millrace, `s3://`', under('s3://')),
      contender(`millrace, \`http://\`, ${cuts}`, under(`${flaky.url}/`)),
      contender(`millrace, \`s3://\`, ${cuts}`, under('s3://'), flaky),
    ];
    const results = await runRounds(contenders, settings).finally(() =>
      Promise.all([steady.stop(), flaky.stop()]),
    );
    const [local, ...others] = results.map(({ medians }) => medians.rate);
    return {
      note: `${describePart(part)} The server shares the machine, and its CPU time is not counted.`,
      columns: COLUMNS,
      results,
      targets: ['http://', 's3://'].map((scheme, i) => ({
        name: `Rate of \`${scheme}\` against local files`,
        measured: others[i] / local,
        goal: ['at least', 0.5, 'x'],
      })),
    };
  },
};
