// A process costs more than these tests do, so one file loads them all.
import './envelope.ts';
import './format.ts';
import './store.ts';
import './values.ts';
