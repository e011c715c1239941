import { invalidArgument, show } from '../../errors.ts';
import { checkFunction } from '../../graph/call.ts';
import { checkOptionNames, integer, oneOf } from '../../graph/params.ts';
import { COMPRESSIONS } from '../../io/compression.ts';
import { FORMAT_NAMES, FORMATS, type WriteFormat } from '../../io/written/formats.ts';
import { checkIsOptions, checkService, SERVICE_OPTIONS, type Service } from '../options.ts';
import type { DistributeWriteOptions } from '../types.ts';

const OWN_OPTIONS = ['format', 'compression', 'shardSize', 'epoch', 'onProgress', 'signal'];

export interface Writing
  extends
    Service,
    Pick<DistributeWriteOptions, 'compression' | 'shardSize' | 'epoch' | 'onProgress'> {
  readonly format: WriteFormat;
  readonly signal: AbortSignal;
}

export function checkWriting(options: DistributeWriteOptions): Writing {
  checkIsOptions(options);
  checkOptionNames(options, [...SERVICE_OPTIONS, ...OWN_OPTIONS]);
  const { format = 'msgpack', compression, shardSize, epoch, onProgress } = options;
  const { signal = new AbortController().signal } = options;
  const { compressions = COMPRESSIONS } = FORMATS[oneOf('format', format, FORMAT_NAMES)].writing;
  if (typeof signal?.addEventListener !== 'function') {
    throw invalidArgument(`signal must be an AbortSignal, but got ${show(signal)}.`);
  }
  if (compression !== undefined) oneOf(`compression for ${format}`, compression, compressions);
  if (shardSize !== undefined) integer('shardSize', shardSize, 1);
  if (epoch !== undefined) integer('epoch', epoch, 0);
  if (onProgress !== undefined) checkFunction(onProgress, 'onProgress');
  return { ...checkService(options), format, compression, shardSize, epoch, onProgress, signal };
}
