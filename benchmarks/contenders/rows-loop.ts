// What a careful user writes by hand, on one thread.
import { on } from 'node:events';
import { createReadStream } from 'node:fs';
import { open as openFile } from 'node:fs/promises';
import { createInterface } from 'node:readline';
import { parquetMetadataAsync, parquetRead, type AsyncBuffer, type ColumnData } from 'hyparquet';
import { compressors } from 'hyparquet-compressors';
import { readJob, sendReport } from '../harness/job.ts';
import { runFileJob } from './file-job.ts';
import { BATCH_SIZE, sizeOf, tally, type Row, type RowBatch, type RowJob } from './row-job.ts';

function allocate(length: number): RowBatch {
  return {
    id: { data: new BigInt64Array(length) },
    label: { data: new Int32Array(length) },
    x: { data: new Float32Array(length) },
    y: { data: new Float32Array(length) },
    z: { data: new Float32Array(length) },
    name: { data: new Array<string>(length) },
    text: { data: new Array<string>(length) },
  };
}

function slice({ id, label, x, y, z, name, text }: RowBatch, start: number, end: number): RowBatch {
  return {
    id: { data: id.data.subarray(start, end) },
    label: { data: label.data.subarray(start, end) },
    x: { data: x.data.subarray(start, end) },
    y: { data: y.data.subarray(start, end) },
    z: { data: z.data.subarray(start, end) },
    name: { data: name.data.slice(start, end) },
    text: { data: text.data.slice(start, end) },
  };
}

/** Listens for lines, since `for await` would cost a promise for each. */
async function* jsonLinesBatches(path: string): AsyncGenerator<RowBatch> {
  const input = createReadStream(path);
  const lines = createInterface({ input, crlfDelay: Infinity });
  let [batch, filled] = [allocate(BATCH_SIZE), 0];
  lines.on('line', (line) => {
    const row: Row = JSON.parse(line);
    batch.id.data[filled] = BigInt(row.id);
    batch.label.data[filled] = row.label;
    batch.x.data[filled] = row.x;
    batch.y.data[filled] = row.y;
    batch.z.data[filled] = row.z;
    batch.name.data[filled] = row.name;
    batch.text.data[filled] = row.text;
    if (++filled < BATCH_SIZE) return;
    lines.emit('batch', batch);
    [batch, filled] = [allocate(BATCH_SIZE), 0];
  });
  try {
    for await (const [full] of on(lines, 'batch', { close: ['close'] })) yield full;
    if (filled > 0) yield slice(batch, 0, filled);
  } finally {
    input.destroy();
  }
}

/** Takes columns as they are decoded, and makes no object for a row. */
async function* parquetBatches(path: string): AsyncGenerator<RowBatch> {
  const handle = await openFile(path);
  try {
    // One read a range, where hyparquet's own file adapter streams small pieces and joins them.
    const file: AsyncBuffer = {
      byteLength: (await handle.stat()).size,
      async slice(start, end = file.byteLength) {
        const bytes = new Uint8Array(end - start);
        await handle.read(bytes, 0, bytes.length, start);
        return bytes.buffer;
      },
    };
    const metadata = await parquetMetadataAsync(file);
    let rowStart = 0;
    for (const length of metadata.row_groups.map((group) => Number(group.num_rows))) {
      const group = allocate(length);
      const onChunk = (chunk: ColumnData): void => copyChunk(chunk, group, rowStart);
      const rowEnd = rowStart + length;
      await parquetRead({ file, metadata, compressors, rowStart, rowEnd, onChunk });
      for (let row = 0; row < length; row += BATCH_SIZE) yield slice(group, row, row + BATCH_SIZE);
      rowStart = rowEnd;
    }
  } finally {
    await handle.close();
  }
}

function copyChunk(
  { columnName, columnData, rowStart }: ColumnData,
  group: RowBatch,
  groupStart: number,
): void {
  const { data } = group[columnName as keyof RowBatch];
  const offset = rowStart - groupStart;
  if (Array.isArray(data)) {
    for (let row = 0; row < columnData.length; row++) data[offset + row] = columnData[row];
  } else if (data instanceof BigInt64Array) data.set(columnData as ArrayLike<bigint>, offset);
  else data.set(columnData as ArrayLike<number>, offset);
}

const job = readJob<RowJob>();
const batchesOf = job.variant === 'jsonl' ? jsonLinesBatches : parquetBatches;

async function* open(passes = Infinity): AsyncGenerator<RowBatch> {
  for (let pass = 0; pass < passes; pass++) for (const path of job.files) yield* batchesOf(path);
}

sendReport(await runFileJob(job, { open, sizeOf, tally }));
