// A process costs more than these tests do, so one file loads them all.
import './collate.ts';
import './spec.ts';
import './table.ts';
import './tensor.ts';
