import type { Attributes, Meter } from '@opentelemetry/api';
import { MeterProvider, MetricReader, type MetricData } from '@opentelemetry/sdk-metrics';

/** A meter of the real SDK, which is read on demand. */
export class Collector extends MetricReader {
  readonly meter: Meter = new MeterProvider({ readers: [this] }).getMeter('test');

  async metrics(): Promise<Record<string, MetricData>> {
    const { resourceMetrics, errors } = await this.collect();
    if (errors.length > 0) throw new AggregateError(errors);
    const metrics = resourceMetrics.scopeMetrics.flatMap((scope) => scope.metrics);
    return Object.fromEntries(metrics.map((metric) => [metric.descriptor.name, metric]));
  }

  protected async onForceFlush(): Promise<void> {}

  protected async onShutdown(): Promise<void> {}
}

export function pointsOf({ dataPoints }: MetricData): [Attributes, unknown][] {
  return dataPoints.map(({ attributes, value }) => [attributes, value]);
}
