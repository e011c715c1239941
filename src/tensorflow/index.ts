export type { Feature, Features } from '../kernels/example/features.ts';
export {
  encodeExample,
  parseExample,
  parseSequenceExample,
  type ExampleEncoder,
} from '../kernels/example/index.ts';
export type { ExampleParser, Ragged, SequenceExampleParser } from '../kernels/example/results.ts';
export { fromGraphDef, type FromGraphDefOptions } from './from-graph-def.ts';
