// A process costs more than these tests do, so one file loads them all.
import './elastic.ts';
import './rewrites.ts';
