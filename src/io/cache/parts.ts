// Imported when a cache is first opened, since these bring in all that writes folders.
export { Filler } from './entry.ts';
export { Tee } from './fill.ts';
export { findEntry } from './find.ts';
export { keyOf } from './key.ts';
export { Server } from './serve.ts';
