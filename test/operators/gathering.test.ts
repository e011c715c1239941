// A process costs more than a table does, so one file loads several.
import './batch.ts';
import './bucket-by-length.ts';
import './group-by-window.ts';
import './pack.ts';
import './padded-batch.ts';
import './rebatch.ts';
import './unbatch.ts';
import './window.ts';
