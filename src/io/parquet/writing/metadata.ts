import type { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import type { writeMetadata } from 'hyparquet-writer/src/metadata.js';

// The writer has its own version of hyparquet, so these come from its functions.
type FileMetadata = Parameters<typeof writeMetadata>[1];

export type PageHeader = Parameters<typeof writePageHeader>[1];
export type SchemaElement = FileMetadata['schema'][number];
export type GroupMetadata = FileMetadata['row_groups'][number];
export type ChunkMetadata = NonNullable<GroupMetadata['columns'][number]['meta_data']>;
