import './newer.ts';
import './samples.ts';
