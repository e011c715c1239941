import { callOf, nodesOf } from '../../graph/node.ts';
import type { Node } from '../../graph/operator.ts';
import { Distribution } from '../../stats/distribution.ts';
import { ExampleCounts } from '../../stats/examples.ts';
import type { Station } from '../../stats/station.ts';
import type { Tally } from '../../stats/tally.ts';
import type { NodeStats } from '../../stats/types.ts';
import type { Books } from './books.ts';

export interface Moment {
  readonly now: number;
  /** The pool time that the iterator has been allowed. */
  readonly allowedMs: number;
  readonly delays: ReadonlyMap<Station, number>;
}

/** The figures of every node under `root`, each after its inputs. */
export function nodeStatsOf(root: Node, books: Books, moment: Moment): Map<Node, NodeStats> {
  const { now, allowedMs, delays } = moment;
  const nodes = nodesOf(root);
  const places = new Map(nodes.map((node, place) => [node, place]));
  const prefixes = prefixesOf(nodes);
  const selfMs = books.apportion((station) => station.selfMs(now));
  const delayMs = books.apportion((station) => delays.get(station) ?? 0);
  const threadMs = books.apportion((station) => station.threadMs);
  const stations = books.stationsByNode();
  const all = new Map<Node, NodeStats>();
  for (const node of nodes) {
    const [tally, station] = [books.tallyOf(node), stations.get(node)];
    const local = station?.usesPool ? 'pool' : 'calling thread';
    const { elements, bytes } = passesOn(node) ? all.get(node.inputs[0])! : tally;
    all.set(node, {
      name: node.name,
      op: node.op,
      prefix: prefixes.get(node)!,
      inputs: node.inputs.map((input) => places.get(input)!),
      runsOn: books.remote.has(node) ? 'remote' : local,
      elements,
      bytes: Math.round(bytes),
      errors: tally.errors,
      selfMs: (selfMs.get(node) ?? 0) + tally.remoteMs,
      delayMs: delayMs.get(node) ?? 0,
      ...(station?.usesPool && { threadUtilization: Math.min(1, threadMs.get(node)! / allowedMs) }),
      ...callMetrics(node, tally, station),
      ...bufferMetrics(node, station),
      ...dropMetrics(node, tally),
      ...exampleMetrics(tally),
    });
  }
  return all;
}

/** It gives every element of its input, and may have no stream to count them. */
const passesOn = ({ operator }: Node): boolean =>
  operator.readAhead !== undefined || operator.tolerance !== undefined;

/** A reader's kernel and its stage are for opening files, which says nothing of its records. */
const callsFunction = (node: Node): boolean =>
  callOf(node) !== undefined && !node.operator.traits?.takesFiles;

/** A node with several consumers goes by the one nearest the end. */
function prefixesOf(nodes: readonly Node[]): Map<Node, string> {
  const prefixes = new Map<Node, string>();
  for (const node of nodes.toReversed()) {
    const prefix = prefixes.get(node) ?? `Iterator::${node.op}`;
    prefixes.set(node, prefix);
    for (const input of node.inputs) {
      if (!prefixes.has(input)) prefixes.set(input, `${prefix}::${input.op}`);
    }
  }
  return prefixes;
}

function callMetrics(node: Node, tally: Tally, station: Station | undefined): Partial<NodeStats> {
  if (!callsFunction(node) && !node.operator.traits?.callsItself) return {};
  const { concurrency = 1, chunkSize } = station?.readGauges?.() ?? {};
  const executionTime = tally.executionTime.toHistogram();
  return { concurrency, executionTime, ...(chunkSize !== undefined && { chunkSize }) };
}

function bufferMetrics(node: Node, station: Station | undefined): Partial<NodeStats> {
  const size = node.operator.readAhead?.(node.params);
  const unopened = { bufferSize: 0, bufferCapacity: Number.isFinite(size) ? (size as number) : 0 };
  const gauges = station?.readGauges?.() ?? (size === undefined ? undefined : unopened);
  if (gauges === undefined || node.operator.traits?.takesFiles) return {};
  const bufferUtilization = (station?.bufferUtilization ?? new Distribution()).toHistogram();
  return {
    bufferSize: gauges.bufferSize,
    bufferCapacity: gauges.bufferCapacity,
    bufferUtilization,
  };
}

function dropMetrics({ operator }: Node, { elements, dropped }: Tally): Partial<NodeStats> {
  if (operator.traits?.filters) return { filteredElements: elements, droppedElements: dropped };
  return operator.tolerance === undefined ? {} : { droppedElements: dropped };
}

function exampleMetrics(tally: Tally): Partial<NodeStats> {
  const parts = [tally, ...(tally.inner?.values() ?? [])].flatMap(({ examples }) => examples ?? []);
  if (parts.length === 0) return {};
  const whole = new ExampleCounts();
  for (const part of parts) whole.absorb(part.toData());
  const { features, values } = whole;
  return {
    examplesCount: features.count,
    featuresCount: features.toHistogram(),
    featureValuesCount: values.toHistogram(),
  };
}
