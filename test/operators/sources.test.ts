// A process costs more than a table does, so one file loads several.
import './choose-from.ts';
import './from.ts';
import './from-generator.ts';
import './list-files.ts';
import './of.ts';
import './random.ts';
import './range.ts';
import './read-lines.ts';
import './sample-from.ts';
import './zip.ts';
