import './encode.ts';
import './parse.ts';
