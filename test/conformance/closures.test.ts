import { closures } from './functions.ts';
import { testCorpus } from './run.ts';

testCorpus(closures);
