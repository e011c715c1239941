import './encode.ts';
import './graph-input.ts';
import './graphs.ts';
import './parse.ts';
import './plain-batch.ts';
import './tfrecord.ts';
