export { toOnnx, type OnnxFeeds } from './onnx.ts';
export { toTfjs, type TfjsBatch, type TfjsDataset, type TfjsOptions } from './tfjs.ts';
