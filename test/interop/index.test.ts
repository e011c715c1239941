// One process for both, since each loads a large package.
import './onnx.ts';
import './tfjs-dtypes.ts';
import './tfjs-passes.ts';
