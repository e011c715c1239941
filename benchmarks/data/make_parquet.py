"""Converts the rows that rows.ts makes. Usage: python make_parquet.py JSON_LINES PARQUET"""

import sys

import pyarrow as pa
from pyarrow import json, parquet

SCHEMA = pa.schema(
    [("id", pa.int64()), ("label", pa.int32())]
    + [(name, pa.float32()) for name in "xyz"]
    + [("name", pa.string()), ("text", pa.string())]
)

if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    table = json.read_json(sys.argv[1], parse_options=json.ParseOptions(explicit_schema=SCHEMA))
    parquet.write_table(table, sys.argv[2], compression="snappy", row_group_size=65_536)
