import test from 'ava';
import { Dataset, inline } from '../../src/index.ts';
import { AWKWARD_NAME, AWKWARD_SHOWN, json, lines, millrace, pipeline } from './harness.ts';

const doubled = Dataset.range(8).map(
  inline((x: number) => 2 * x),
  { concurrency: 2 },
);
const zipped = Dataset.zip({ doubled, plain: Dataset.counter().skip(0) }).batch(4);
const branching = pipeline(() => zipped);

test('explain prints the plan as text and as JSON', async (t) => {
  t.is((await millrace(['explain', ...branching])).stdout, lines(zipped.explain()));
  t.like((await json(['explain', ...branching])).data, {
    cardinality: 2,
    stages: [
      { runsOn: 'calling thread', inputs: [], nodes: [{ name: 'range #1', op: 'range' }] },
      { runsOn: 'pool', concurrency: 2, ordered: true, inputs: [0] },
      { inputs: [] },
      { inputs: [1, 2], nodes: [{ op: 'zip' }, { op: 'batch' }] },
    ],
    rewrites: [{ name: 'removeNoOps', nodes: ['skip #2'] }],
  });
});

test('explain --mermaid draws each stage as a box', async (t) => {
  t.is(
    (await millrace(['explain', ...branching, '--mermaid'])).stdout,
    lines(
      'flowchart TD',
      '  subgraph s1 ["stage 1: calling thread"]',
      '    s1n1["range #35;1"]',
      '  end',
      '  subgraph s2 ["stage 2: pool, concurrency 2"]',
      '    s2n1["map #35;2"]',
      '  end',
      '  subgraph s3 ["stage 3: calling thread"]',
      '    s3n1["counter #35;1"]',
      '  end',
      '  subgraph s4 ["stage 4: calling thread"]',
      '    s4n1["zip #35;3"]',
      '    s4n2["batch #35;4"]',
      '  end',
      '  s1n1 --> s2n1',
      '  s2n1 --> s4n1',
      '  s3n1 --> s4n1',
      '  s4n1 --> s4n2',
    ),
  );
});

test('a name stays text in the plan and in Mermaid', async (t) => {
  // Mermaid takes any line with "direction LR" in it for an order.
  const rest = ' "] --> `**b**` $$x$$ fa:fa-car %%{init}%% #quot; direction LR 水車';
  const named = pipeline(() => Dataset.range(1, { name: AWKWARD_NAME + rest }));
  const { stdout } = await millrace(['explain', ...named]);
  t.is(stdout, lines(`stage 1 (calling thread): ${AWKWARD_SHOWN}${rest}`));
  const chart = (await millrace(['explain', ...named, '--mermaid'])).stdout;
  const [, label] = /^ {4}s1n1\["((?:[\p{L}\d ]|#\d+;)+)"\]$/mu.exec(chart)!;
  t.notRegex(label, /direction\s/);
  const decoded = label.replaceAll(/#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
  t.is(decoded, AWKWARD_SHOWN + rest);
});
