import { kernels } from './functions.ts';
import { testCorpus } from './run.ts';

testCorpus(kernels);
