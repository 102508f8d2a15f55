"""Parquet, with each column kept in its own type, and each field of a struct as a column."""

import contextlib
import itertools
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from pyarrow import parquet

from keras_bam.data.formats import nested, records
from keras_bam.data.formats.grid import TOP_ROWS
from keras_bam.data.sources import File
from keras_bam.data.table import Batch, Table, batch_size


def open_parquet(file: File) -> Table:
    """Opens a Parquet file."""

    @contextlib.contextmanager
    def opened() -> Iterator[parquet.ParquetFile]:
        try:
            # Without these two, Arrow reads whole row groups ahead.
            with parquet.ParquetFile(file.path, pre_buffer=False, buffer_size=2**20) as source:
                yield source
        except (pa.ArrowException, OSError) as error:
            raise ValueError(f"{file.name} is a damaged Parquet file ({error}).") from error

    with opened() as source:
        schema, about = source.schema_arrow, source.metadata
    groups = map(about.row_group, range(about.num_row_groups))
    batch_rows = batch_size(about.num_rows, sum(group.total_byte_size for group in groups))

    def parts() -> Iterator[pa.RecordBatch]:
        with opened() as source:
            for batch in filter(len, source.iter_batches(batch_rows)):
                batch.validate(full=True)
                yield batch

    def rows() -> Iterator[tuple[int, Any]]:
        return enumerate((row for part in parts() for row in part.to_pylist()), 1)

    def batches() -> Iterator[Batch]:
        first = 1
        for part in parts():
            columns = [array for column in part.columns for array in _arrays(column)]
            yield Batch(range(first, first := first + len(part)), columns)

    header = [name for field in schema for name in _names(field)]
    if any(pa.types.is_nested(field.type) for field in schema):
        top = [row for part in itertools.islice(parts(), 1) for row in part[:TOP_ROWS].to_pylist()]
        if nested.path_to_texts(top):
            return records.from_records(file.name, rows, batch_rows)
    return Table(file.name, header, batches, about.num_rows, is_nested=header != schema.names)


def _names(field: pa.Field) -> list[str]:
    if not pa.types.is_struct(field.type):
        return [field.name]
    return [name for inner in field.flatten() for name in _names(inner)]


def _arrays(column: pa.Array) -> list[pa.Array]:
    if not pa.types.is_struct(column.type):
        return [column]
    return [array for inner in column.flatten() for array in _arrays(inner)]
