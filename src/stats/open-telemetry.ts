import { invalidArgument, show } from '../errors.ts';
import { checkOptionNames } from '../graph/params.ts';
import { isRecord } from '../tensor/structure.ts';
import {
  checkNamespace,
  checkUnreserved,
  METRICS,
  type Metric,
  type Series,
  type Summary,
} from './catalog.ts';
import type { Stats } from './types.ts';

type Attributes = Readonly<Record<string, string | number | boolean>>;

interface Observer<Instrument> {
  observe(instrument: Instrument, value: number, attributes: Attributes): void;
}

type Callback<Instrument> = (observer: Observer<Instrument>) => void;

/** As much of an OpenTelemetry `Meter` as `observeStats` uses. */
export interface Meter<Instrument> {
  createObservableCounter(name: string, options: { description: string; unit: string }): Instrument;
  createObservableGauge(name: string, options: { description: string; unit: string }): Instrument;
  addBatchObservableCallback(callback: Callback<Instrument>, instruments: Instrument[]): void;
  removeBatchObservableCallback(callback: Callback<Instrument>, instruments: Instrument[]): void;
}

export interface ObserveOptions {
  /** Added to every data point. Iterators that share a meter need different ones. */
  readonly attributes?: Attributes | undefined;
  /** The first word of every instrument's name. Defaults to 'millrace'. */
  readonly namespace?: string | undefined;
}

/** One instrument's share of a metric, and its data points for a series. */
interface Part extends Metric {
  readonly pointsOf: (series: Series) => Point[];
}

type Point = readonly [attributes: Attributes, value: number];

/** Has the meter read `iterator.stats()` at each collection, until the returned function is called. */
export function observeStats<Instrument>(
  meter: Meter<Instrument>,
  iterator: { stats(): Stats },
  options: ObserveOptions = {},
): () => void {
  if (typeof meter?.addBatchObservableCallback !== 'function') {
    throw invalidArgument(`observeStats() takes a meter first, but got ${show(meter)}.`);
  }
  if (typeof iterator?.stats !== 'function') {
    throw invalidArgument(`observeStats() takes an iterator second, but got ${show(iterator)}.`);
  }
  checkOptionNames(options, ['attributes', 'namespace']);
  const namespace = checkNamespace(options.namespace);
  const constant = checkAttributes(options.attributes);
  const parts = METRICS.flatMap(partsOf);
  const instruments = parts.map(({ name, kind, unit, help }) =>
    meter[kind === 'counter' ? 'createObservableCounter' : 'createObservableGauge'](
      `${namespace}.${name}`,
      { description: help, unit },
    ),
  );
  const collect: Callback<Instrument> = (observer) => {
    const stats = iterator.stats();
    for (const [at, part] of parts.entries()) {
      for (const [attributes, value] of part.read(stats).flatMap(part.pointsOf)) {
        // JSON exporters have no way to write an absent limit or an empty histogram's quantile.
        if (!Number.isFinite(value)) continue;
        observer.observe(instruments[at], value, { ...constant, ...attributes });
      }
    }
  };
  meter.addBatchObservableCallback(collect, instruments);
  return () => meter.removeBatchObservableCallback(collect, instruments);
}

/** OpenTelemetry has no histogram that can be observed, so a summary takes three instruments. */
function partsOf(metric: Metric): Part[] {
  const { name, kind, help } = metric;
  const pointsOf: Part['pointsOf'] = ({ labels, value }) =>
    typeof value === 'number'
      ? [[labels, value]]
      : value.quantiles.map(([quantile, at]) => [{ ...labels, quantile }, at]);
  if (kind !== 'summary') return [{ ...metric, pointsOf }];
  const total = (field: 'sum' | 'count', unit: Metric['unit']): Part => ({
    ...metric,
    name: `${name}.${field}`,
    kind: 'counter',
    unit,
    help: `${help} This is the ${field}.`,
    pointsOf: ({ labels, value }) => [[labels, (value as Summary)[field]]],
  });
  return [{ ...metric, pointsOf }, total('sum', metric.unit), total('count', '{observation}')];
}

function checkAttributes(attributes: unknown = {}): Attributes {
  if (!isRecord(attributes)) {
    throw invalidArgument(`attributes must be an object, but got ${show(attributes)}.`);
  }
  Object.keys(attributes).forEach(checkUnreserved);
  return { ...attributes } as Attributes;
}
