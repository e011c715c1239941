// A process costs more than these tests do, so one file loads them all.
import './damage.ts';
import './graphs.ts';
import './roots.ts';
import './stored.ts';
