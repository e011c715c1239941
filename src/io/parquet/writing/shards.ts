import { tracked } from '../../../imports.ts';
import type { ShardFormat } from '../../writing/shard-format.ts';
import type { RowGroup } from './fields.ts';

/** Each piece is a row group. The modules that use the Parquet library load on first use. */
export const parquetShards: ShardFormat<RowGroup> = {
  extension: '.parquet',
  groupBytes: 8 * 1024 * 1024,
  compressions: ['gzip', 'zstd', 'none'],
  async encode(elements, encoding) {
    const { encodeRowGroup } = await tracked(import('./row-group.ts'));
    return encodeRowGroup(elements, encoding);
  },
  async assemble() {
    const { ParquetAssembler } = await import('./assembler.ts');
    return new ParquetAssembler();
  },
};
