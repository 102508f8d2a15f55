"""Parquet, with each column kept in its own type."""

import contextlib
from collections.abc import Iterator

import pyarrow as pa
from pyarrow import parquet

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
        header, about = source.schema_arrow.names, source.metadata
    groups = map(about.row_group, range(about.num_row_groups))
    batch_rows = batch_size(about.num_rows, sum(group.total_byte_size for group in groups))

    def batches() -> Iterator[Batch]:
        first = 1
        with opened() as source:
            for batch in filter(len, source.iter_batches(batch_rows)):
                batch.validate(full=True)
                yield Batch(range(first, first := first + len(batch)), batch.columns)

    return Table(file.name, header, batches, about.num_rows)
