import './binary/fixed-length.ts';
import './binary/npy.ts';
import './binary/parquet-shards.ts';
import './binary/webdataset-shards.ts';
import './binary/webdataset.ts';
