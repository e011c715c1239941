import { invalidArgument, show } from '../errors.ts';
import { checkOptionNames } from '../graph/params.ts';
import { isRecord } from '../tensor/structure.ts';
import {
  checkNamespace,
  checkStats,
  checkUnreserved,
  METRICS,
  type Labels,
  type Metric,
} from './catalog.ts';
import type { Stats } from './types.ts';

export interface PrometheusOptions {
  /** Added to every series. */
  readonly labels?: Readonly<Record<string, string>> | undefined;
  /** The first word of every metric's name. Defaults to 'millrace'. */
  readonly namespace?: string | undefined;
}

const UNIT_SUFFIXES: Partial<Record<Metric['unit'], string>> = {
  s: '_seconds',
  By: '_bytes',
  1: '_ratio',
};

/** A page in Prometheus's text format, version 0.0.4. */
export function toPrometheus(stats: Stats, options: PrometheusOptions = {}): string {
  checkStats(stats);
  checkOptionNames(options, ['labels', 'namespace']);
  const namespace = checkNamespace(options.namespace);
  const constant = checkLabels(options.labels);
  return METRICS.flatMap((metric) => {
    const name = nameOf(metric, namespace);
    const samples = metric.read(stats).flatMap(({ labels: own, value }) => {
      const labels = { ...constant, ...own };
      if (typeof value === 'number') return sample(name, labels, value);
      return [
        ...value.quantiles.map(([quantile, at]) => sample(name, { ...labels, quantile }, at)),
        sample(`${name}_sum`, labels, value.sum),
        sample(`${name}_count`, labels, value.count),
      ];
    });
    if (samples.length === 0) return [];
    return [`# HELP ${name} ${metric.help}\n# TYPE ${name} ${metric.kind}\n`, ...samples];
  }).join('');
}

function nameOf({ name, unit, kind }: Metric, namespace: string): string {
  const suffix = (UNIT_SUFFIXES[unit] ?? '') + (kind === 'counter' ? '_total' : '');
  return `${namespace}_${name.replaceAll('.', '_')}${suffix}`;
}

function sample(name: string, labels: Labels, value: number): string {
  const pairs = Object.entries(labels).map(([label, text]) => `${label}="${escape(text)}"`);
  const selector = pairs.length === 0 ? '' : `{${pairs.join(',')}}`;
  return `${name}${selector} ${value === Infinity ? '+Inf' : value}\n`;
}

/** The format has these three escapes and refuses any other, so JSON's would not do. */
function escape(text: string): string {
  return text.toWellFormed().replace(/[\\"]/g, '\\$&').replaceAll('\n', '\\n');
}

function checkLabels(labels: unknown = {}): Labels {
  if (!isRecord(labels))
    throw invalidArgument(`labels must be an object, but got ${show(labels)}.`);
  for (const [label, text] of Object.entries(labels)) {
    checkUnreserved(label);
    if (!/^(?!__)[a-z_]\w*$/i.test(label)) {
      throw invalidArgument(
        `${show(label)} cannot name a label. Use letters, digits and _, and begin with no digit or __.`,
      );
    }
    if (typeof text !== 'string') {
      throw invalidArgument(`The label "${label}" must be a string, but got ${show(text)}.`);
    }
  }
  return labels as Labels;
}
