// A process costs more than these tests do, so one file loads them all.
import './damage.ts';
import './formats.ts';
import './options.ts';
import './pixels.ts';
