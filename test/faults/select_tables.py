"""Writes, as another team's job would, the tables that the tests of SELECT read."""
import datetime
import decimal
import random
import sys
from unittest import mock

import pyarrow as pa
import pyarrow.parquet as pq
from pyiceberg.catalog.rest import RestCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat, ManifestContent, ManifestWriterV2
from pyiceberg.typedef import Record
from pyiceberg.types import LongType, StringType

catalog = RestCatalog("lake", uri=sys.argv[1])
folder = sys.argv[2]
catalog.create_namespace("lake")


def append(table, rows):
    table.append(pa.Table.from_pylist(rows, table.schema().as_arrow()))


def evolved():
    item = pa.struct([("sku", pa.string()), ("count", pa.int32())])
    table = catalog.create_table("lake.evolved", pa.schema([
        ("id", pa.int32()), ("note", pa.string()), ("region", pa.string()),
        ("address", pa.struct([("town", pa.string()), ("zip", pa.string())])),
        ("items", pa.list_(item)), ("stock", pa.map_(pa.string(), item)),
    ]))
    append(table, [{"id": 1, "note": "old", "region": "north", "address": {"town": "Ely", "zip": "1"},
                    "items": [{"sku": "a", "count": 2}], "stock": [("k", {"sku": "b", "count": 3})]}])
    with table.update_schema() as change:
        change.update_column("id", LongType())
        change.delete_column("note")
        change.rename_column("address.town", "city")
        change.delete_column("address.zip")
        change.rename_column("items.element.sku", "code")
        change.rename_column("stock.value.sku", "code")
    with table.update_schema() as change:
        change.add_column("note", StringType())
        change.add_column(("address", "town"), StringType())
    with table.update_spec() as change:
        change.add_identity("region")
    append(table, [{"id": 2**40, "note": "new", "region": "south", "address": {"city": "Rye", "town": "x"}}])


def ranges():
    table = catalog.create_table("lake.Ranges", pa.schema([
        ("id", pa.int64()), ("name", pa.string()), ("price", pa.decimal128(9, 2)),
        ("score", pa.float64()), ("day", pa.date32()), ("seen", pa.timestamp("us", "UTC")),
    ]))
    for file in range(3):
        append(table, [{
            "id": id, "name": f"{file}-a name longer than its bounds {id}", "price": decimal.Decimal(id) / 4,
            "score": float("nan") if id == 1 else id, "day": datetime.date(2024, 1, id + 1),
            "seen": datetime.datetime(2024, 1, id + 1, tzinfo=datetime.timezone.utc),
        } for id in range(file * 10, file * 10 + 10)])


def add(table, path, content, partition=Record(), equality_ids=None, file_format=FileFormat.PARQUET):
    """PyIceberg has no call that adds a delete file, or a file without its partition's column."""
    file = DataFile.from_args(
        content=content, file_path=f"file://{path}", file_format=file_format, partition=partition,
        record_count=pq.read_metadata(path).num_rows, file_size_in_bytes=pa.OSFile(path).size(),
        equality_ids=equality_ids)
    file.spec_id = table.spec().spec_id
    kind = ManifestContent.DATA if content == DataFileContent.DATA else ManifestContent.DELETES
    with mock.patch.object(ManifestWriterV2, "content", lambda _: kind):
        with table.transaction() as transaction, transaction.update_snapshot().fast_append() as snapshot:
            snapshot.append_data_file(file)


def written(name, **columns):
    """Each column is its values and its field id, if it has one."""
    arrays = {column: pa.array(values) for column, (values, _) in columns.items()}
    fields = [pa.field(column, arrays[column].type, metadata=id and {"PARQUET:field_id": str(id)})
              for column, (_, id) in columns.items()]
    path = f"{folder}/{name}.parquet"
    pq.write_table(pa.table(arrays, pa.schema(fields)), path)
    return path


def imported():
    mapping = '[{"field-id": 1, "names": ["id", "number"]}, {"field-id": 2, "names": ["region"]}]'
    table = catalog.create_table("lake.imported", pa.schema([("id", pa.int64()), ("region", pa.string())]),
                                 properties={"schema.name-mapping.default": mapping})
    with table.update_spec() as change:
        change.add_identity("region")
    north, south = Record("north"), Record("south")
    first = written("north", number=([1, 2, 3], None))
    add(table, first, DataFileContent.DATA, north)
    add(table, written("south", number=([1, 2, 3], None)), DataFileContent.DATA, south)
    positions = written("positions", file_path=([f"file://{first}"], 2147483546), pos=([0], 2147483545))
    add(table, positions, DataFileContent.POSITION_DELETES, north)
    add(table, written("keys", id=([2, 4], 1)), DataFileContent.EQUALITY_DELETES, south, [1])
    add(table, written("later", number=([4], None)), DataFileContent.DATA, south)
    with table.update_spec() as change:
        change.remove_field("region")
    add(table, written("everywhere", id=([3], 1)), DataFileContent.EQUALITY_DELETES, equality_ids=[1])


def typed():
    schema = pa.schema([
        ("id", pa.int64()), ("day", pa.date32()), ("price", pa.decimal128(9, 2)),
        ("seen", pa.timestamp("us", "UTC")), ("clock", pa.time64("us")), ("raw", pa.binary()), ("flag", pa.bool_()),
    ])
    table = catalog.create_table("lake.typed", schema)
    with table.update_spec() as change:
        for name in schema.names[1:]:
            change.add_identity(name)
    partition = Record(2, decimal.Decimal("-2.56"), 1_000_000, 2_000_000, b"ab", True)
    add(table, written("typed", id=([1], 1)), DataFileContent.DATA, partition)


def wide():
    properties = {"write.parquet.row-group-limit": "1000"}
    schema = pa.schema([("id", pa.int64()), ("noise", pa.binary())])
    table = catalog.create_table("lake.wide", schema, properties=properties)
    dice = random.Random(8)
    append(table, [{"id": id, "noise": dice.randbytes(1000)} for id in range(3000)])


def orc():
    table = catalog.create_table("lake.orc", pa.schema([("id", pa.int64())]))
    add(table, written("orc", id=([1], 1)), DataFileContent.DATA, file_format=FileFormat.ORC)


evolved()
ranges()
imported()
typed()
wide()
orc()
