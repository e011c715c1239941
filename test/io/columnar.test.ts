import './columnar/codecs.ts';
import './columnar/damage.ts';
import './columnar/datasets.ts';
import './columnar/values.ts';
import './libraries.ts';
