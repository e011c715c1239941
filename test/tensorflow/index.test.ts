import './encode.ts';
import './parse.ts';
import './tfrecord.ts';
