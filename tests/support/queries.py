"""Runs queries through the program, and through DuckDB as the reference."""

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
from programs import whorl
from tpch import first_difference


def table_options(tables):
    return [f"--table={name}={path}" for name, path in tables.items()]


def rows_of(table):
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def result_of(query, *options, **settings):
    whorl("sql", query, "-q", "-o", "result.arrow", *options, **settings)
    with pa.OSFile("result.arrow") as file:
        return pa.ipc.open_file(file).read_all()


def rows(query, *options, **settings):
    return rows_of(result_of(query, *options, **settings))


def reference(tables):
    """A DuckDB that follows PostgreSQL where it can be told to."""
    peer = duckdb.connect(config={"autoinstall_known_extensions": False, "threads": 2})
    peer.execute("set integer_division = true")
    peer.execute("set default_null_order = 'nulls_last_on_asc_first_on_desc'")
    for name, path in tables.items():
        peer.execute(f"create table {name} as from '{path}'")
    return peer


def save(folder, tables, **options):
    for name, table in tables.items():
        pq.write_table(pa.table(table), folder / f"{name}.parquet", **options)
    return {name: folder / f"{name}.parquet" for name in tables}


def assert_same(found, expected, query=""):
    assert first_difference(found, expected) is None, (
        f"{first_difference(found, expected)}\n{query}"
    )
