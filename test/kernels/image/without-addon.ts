// Importing this makes the addon fail to load in this thread, as it does on other platforms.
import { equal } from 'node:assert/strict';
import { loadAddon } from '../../../src/kernels/image/addon.ts';

const dlopen = process.dlopen.bind(process);
process.dlopen = (): never => {
  throw new Error('This binary is for another platform.');
};
equal(loadAddon().module, undefined);
process.dlopen = dlopen;
