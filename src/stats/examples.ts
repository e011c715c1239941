import { Distribution, type Weighted } from './distribution.ts';

/** A call's context shows under this key where the Examples that it parses are counted. */
export const EXAMPLES = Symbol.for('millrace.examples');

export interface ExampleData {
  readonly features: Weighted;
  readonly values: Weighted;
}

/** Each has one value for each Example. */
export class ExampleCounts {
  readonly features = new Distribution();
  readonly values = new Distribution();

  absorb({ features, values }: ExampleData): void {
    this.features.addAll(features);
    this.values.addAll(values);
  }

  toData(): ExampleData {
    return { features: this.features.toData(), values: this.values.toData() };
  }
}

export function exampleCountsOf(context: unknown): ExampleCounts | undefined {
  return (context as { readonly [EXAMPLES]?: ExampleCounts } | undefined)?.[EXAMPLES];
}
