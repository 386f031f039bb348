"""Reads a table of orders with PyIceberg, and prints what it holds."""

import json
import os
import sys

import pyarrow.compute as pc
from pyiceberg.catalog import load_catalog

name, properties = sys.argv[1:]
table = load_catalog("lake", **json.loads(properties)).load_table(name)
scan = table.scan(selected_fields=("id", "total_cents"))
rows = scan.to_arrow()
found = {
    "rows": len(rows),
    "ids": pc.count_distinct(rows["id"]).as_py(),
    "cents": pc.sum(rows["total_cents"]).as_py(),
    "fileBytes": sum(task.file.file_size_in_bytes for task in scan.plan_files()),
}
print(json.dumps(found), flush=True)
# Arrow's threads can abort the interpreter while it shuts down.
os._exit(0)
