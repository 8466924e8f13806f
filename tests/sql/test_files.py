"""What queries read and write."""

import datetime
import gzip
import os
import pty
import random
import subprocess
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pytest
from programs import ROOT, blobs, failure, whorl
from queries import result_of, rows, rows_of


def of_all_types(count=9000):
    draw = np.random.default_rng(0)
    wholes = draw.integers(-120, 120, count)
    spread = draw.integers(-(2**29), 2**29, count)
    columns = {
        "flag": pa.array(wholes > 0),
        "tiny": pa.array(wholes, pa.int8()),
        "int": pa.array(spread, pa.int32()),
        "unsigned": pa.array(spread + 2**31, pa.uint32()),
        "long": pa.array(spread << 30),
        "huge": pa.array((spread + 2**31).astype(np.uint64) << np.uint64(32)),
        "single": pa.array(wholes / 8, pa.float32()),
        "double": pa.array(draw.normal(size=count)),
        "cents": pa.array([Decimal(int(n)) / 100 for n in wholes], pa.decimal128(5, 2)),
        "money": pa.array([Decimal(int(n)) * 999 / 100 for n in spread], pa.decimal128(15, 2)),
        "vast": pa.array([Decimal(int(n)) * 10**17 for n in spread], pa.decimal128(30, 3)),
        "day": pa.array(wholes.astype(np.int32) * 100).cast(pa.date32()),
        "moment": pa.array(spread * 1000, pa.timestamp("us")),
        "coarse": pa.array(spread, pa.timestamp("ms")),
        "few": pa.array([f"é{n % 5}" * (n % 9) for n in wholes]),
        "many": pa.array([str(n) * (n % 4) for n in spread]),
    }
    absent = pa.array((draw.random(count) < 0.3) | (np.arange(count) // 1000 == 4))
    gappy = {f"{name}_gaps": pc.if_else(absent, None, cells) for name, cells in columns.items()}
    return pa.table({"id": range(count), **columns, **gappy})


def by_pyarrow(**options):
    return lambda table, path: pq.write_table(table, path, **options)


def by_duckdb(options):
    return lambda _, path: duckdb.connect().execute(
        f"copy (from 'plain.parquet') to '{path}' ({options})"
    )


WRITERS = {
    **{
        codec: by_pyarrow(compression=codec)
        for codec in ["none", "snappy", "gzip", "brotli", "zstd", "lz4"]
    },
    "version 2 pages": by_pyarrow(data_page_version="2.0", data_page_size=700, write_batch_size=99),
    "plain version 2": by_pyarrow(
        data_page_version="2.0", use_dictionary=False, compression="none"
    ),
    "full dictionaries": by_pyarrow(
        dictionary_pagesize_limit=900, data_page_size=3000, write_batch_size=70
    ),
    "integer decimals": by_pyarrow(
        store_decimal_as_integer=True, row_group_size=2500, write_page_checksum=True
    ),
    "other encodings": by_pyarrow(
        use_dictionary=False,
        use_deprecated_int96_timestamps=True,
        column_encoding={
            "long_gaps": "DELTA_BINARY_PACKED",
            "many": "DELTA_BYTE_ARRAY",
            "double": "BYTE_STREAM_SPLIT",
        },
    ),
    "duckdb": by_duckdb("row_group_size 4096"),
    "duckdb version 2": by_duckdb("parquet_version v2"),
    "polars": lambda table, path: pl.from_arrow(table).write_parquet(path),
}


@pytest.mark.parametrize("bits", [32, 64])
def test_deltas_that_span_their_type(bits):
    draw = random.Random(bits)
    values = [draw.getrandbits(bits) - 2 ** (bits - 1) if n % 9 else None for n in range(5000)]
    pq.write_table(pa.table({"x": pa.array(values, f"int{bits}")}), "plain.parquet")
    WRITERS["duckdb version 2"](None, "t.parquet")
    assert "DELTA_BINARY_PACKED" in pq.read_metadata("t.parquet").row_group(0).column(0).encodings
    assert rows("select x from 't.parquet'") == [(value,) for value in values]


@pytest.mark.parametrize("writer", WRITERS)
def test_parquet_equals_arrows_reading(writer):
    table = of_all_types()
    pq.write_table(table, "plain.parquet")
    WRITERS[writer](table, "t.parquet")
    expected = rows_of(table)
    assert rows("select * from 't.parquet'") == expected
    for test, passes in [
        (
            "id % 97 = 0 and id not between 900 and 6000",
            lambda row: row[0] % 97 == 0 and not 900 <= row[0] <= 6000,
        ),
        ("few_gaps > 'é2' and cents < 0.5", lambda row: (row[-2] or "") > "é2" and row[9] < 0.5),
        ("many_gaps is null", lambda row: row[-1] is None),
    ]:
        assert rows(f"select * from 't.parquet' where {test}") == list(filter(passes, expected))


def test_damaged_parquet_is_an_error_or_a_result_and_never_a_crash():
    pq.write_table(of_all_types(300), "t.parquet", compression="none", store_schema=False)
    sound = np.fromfile("t.parquet", np.uint8)
    draw = np.random.default_rng(0)
    statuses = set()
    for _ in range(60):
        damaged = sound.copy()
        damaged[draw.integers(4, len(sound), 6)] = draw.integers(0, 256, 6)
        damaged.tofile("t.parquet")
        statuses.add(
            whorl(
                "sql", "select * from 't.parquet'", "-o/dev/null", status=None, errors="replace"
            ).returncode
        )
    assert statuses == {0, 1}


@pytest.mark.parametrize("ending", ["parquet", "arrow"])
def test_results_keep_their_types(ending):
    pq.write_table(of_all_types(500), "t.parquet")
    more = "interval '1 month -3 days' as gap, 1 / 3::double_double as third"
    whorl("sql", f"select *, {more} from 't.parquet'", "-o", f"copy.{ending}")
    assert result_of(f"select * from 'copy.{ending}'") == result_of(
        f"select *, {more} from 't.parquet'"
    )
    assert rows(f"select abs(3 * third - 1) < 1e-30 from 'copy.{ending}' limit 1") == [(True,)]


def test_a_column_of_another_type_is_refused_only_if_it_is_used():
    pq.write_table(pa.table({"lists": [[1], [2]], "n": [1, 2]}), "t.parquet")
    assert rows("select sum(n) from 't.parquet'") == [(3,)]
    assert 'column "lists" is not supported: list' in failure("sql", "select * from 't.parquet'")


@pytest.mark.parametrize("order", "CF")
def test_npy_in_and_out(order):
    values = np.arange(120_000, dtype=">i8").reshape(-1, 3) + 2**60
    np.save("t.npy", np.asarray(values, order=order))
    whorl("sql", "select c2 - c0, c1 % 1000 from 't.npy'", "-o", "out.npy")
    assert np.array_equal(
        np.load("out.npy"), np.c_[values[:, 2] - values[:, 0], values[:, 1] % 1000]
    )
    assert "would round" in failure("sql", "select c0 from 't.npy'", "-o", "out.npy")


CLEAN = [
    ("007", 1.5, datetime.date(2024, 2, 13), True, 'a "b",\nc', 3),
    ("12", None, None, False, "", None),
    ("7", -2.0, datetime.date(2023, 1, 2), None, None, 4),
]
CLEAN_TEXT = (
    'code,x,day,ok,note,n\n007,1.5,2024-02-13,true,"a ""b"",\n'
    'c",3\n12,,,false,"",\n7,-2,2023-01-02,,,4\n'
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_TEXT,
        "\ufeffField notes\n\n" + CLEAN_TEXT + ",,,,,\n\n",
        CLEAN_TEXT.replace("12,,,", "12,NA,NA,").replace("true", "TRUE"),
        CLEAN_TEXT.replace("2024-02-13", "2/13/2024").replace("2023-01-02", "1/2/2023"),
        CLEAN_TEXT.replace("2024-02-13", "13/02/2024").replace("2023-01-02", "02/01/2023"),
        'code;x;day;ok;note;n\r\n007;1,5;13.02.2024;true;"a ""b"",\n'
        'c";3\r\n12;;;false;"";\r\n7;-2;2.1.2023;;;4',
    ],
)
def test_text_as_people_save_it(text):
    Path("t.csv").write_bytes(text.encode())
    assert rows("select * from 't.csv'") == CLEAN


@pytest.mark.parametrize("ranks", [1, 3])
def test_types_fit_the_whole_of_all_files(ranks):
    Path("a.csv.gz").write_bytes(
        gzip.compress(b"n,x,code\n" + b"1,100,12\n" * 700_000 + b"1,0.25,12\n")
    )
    Path("b.csv").write_text("code,x,n\n012,,123456789012345678901\n")
    query = "select code, sum(x), sum(n) from '*.csv*' group by 1 order by 1"
    assert rows(query, ranks=ranks) == [
        ("012", None, 123456789012345678901),
        ("12", 70_000_000.25, 700_001),
    ]


def test_patterns_go_into_folders_and_tell_the_file():
    Path("a/b").mkdir(parents=True)
    for path, text in {"t.csv": "1,NA", "a/t.csv": "2,", "a/b/t.csv": "3,NA"}.items():
        Path(path).write_text(f"n,absent\n{text}\n")
    query = "select filename, n, absent + 1 from '**/*.csv' order by n"
    assert rows(query) == [("t.csv", 1, None), ("a/t.csv", 2, None), ("a/b/t.csv", 3, None)]
    assert rows("select * from 'a/*.csv'") == [(2, None)]


def test_quotes_and_spaces_keep_labels():
    Path("t.csv").write_text('id, g, v\n"1.10", a, 2\n"1.1", "b" c, 3\n')
    assert rows("select * from 't.csv'") == [("1.10", "a", 2), ("1.1", '"b" c', 3)]


def test_annotations():
    Path("t.bed").write_text("track name=x\nc1\t5\t9\tg\t0\t+\t10,20\n")
    Path("t.gff3").write_text("##gff-version 3\nc1\tme\tgene\t6\t8\t.\t+\t.\tID=g\n###\n")
    query = (
        "select c6, g.score, attributes from 't.bed' b join 't.gff3' g on g.start_pos > b.start_pos"
    )
    assert rows(query) == [("10,20", None, "ID=g")]


def test_doubtful_columns_are_told_and_faults_are_placed():
    Path("t.csv").write_text("day,x\n1/2/2020,1\n3/4/2020,2\n5/6/2020,oops\n")
    notes = whorl("sql", "select * from 't.csv'").stderr
    assert "the day or the month first" in notes
    assert "line 4 has neither a number nor a date" in notes
    Path("t.csv").write_text("a,b\n1,2\n3,4\n5\n6,7\n")
    assert "t.csv: line 4: 1 field, not 2" in failure("sql", "select * from 't.csv'")
    assert "no file matches" in failure("sql", "select * from 'x*.csv'")


@pytest.mark.parametrize("ranks", [1, 2])
def test_standard_input_is_a_table(ranks):
    assert rows("select sum(a.x * b.x) from '-' a, '-' b", input="x\n1\n2\n", ranks=ranks) == [(9,)]


def test_a_terminal_gets_aligned_columns():
    ours, theirs = pty.openpty()
    whorl("sql", "-- a comment\nselect 'é' as name, null::int as n, 12345 as x", stdout=theirs)
    assert os.read(ours, 999).decode().splitlines() == ["name  n     x", "é     NULL  12345"]


VCF = """##fileformat=VCFv4.2
##contig=<ID=c1>
##INFO=<ID=DP,Number=1,Type=Integer,Description="">
##INFO=<ID=AF,Number=A,Type=Float,Description="">
##INFO=<ID=DB,Number=0,Type=Flag,Description="">
##FORMAT=<ID=GT,Number=1,Type=String,Description="">
#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\tAnn
"""


@pytest.mark.parametrize("form", ["v", "z", "b", "u", "gzip"])
def test_variants(form):
    count = 70_000
    lines = (
        f"c1\t{n}\t.\tA\tG\t{n % 50}\tPASS\t{'DB;AF=0.25' if n % 2 else f'DP={n}'}\tGT\t0/1\n"
        for n in range(1, count + 1)
    )
    Path("all.vcf").write_text(VCF + "".join(lines))
    if form == "gzip":
        Path("calls").write_bytes(gzip.compress(Path("all.vcf").read_bytes()))
    else:
        subprocess.run(["bcftools", "view", f"-O{form}", "-o", "calls", "all.vcf"], check=True)
    found = rows("select pos, id, qual, info_dp, info_af, info_db, ann from 'calls'")
    assert found == [
        (n, None, n % 50, *((None, 0.25, True) if n % 2 else (n, None, False)), "0/1")
        for n in range(1, count + 1)
    ]


@pytest.mark.parametrize("form", ["sam", "bam"])
def test_alignments(form):
    source = (ROOT / "tests/samples/reads.sam").read_text().splitlines(keepends=True)
    records = [line for line in source if not line.startswith("@")]
    copies = 70_000 // len(records) + 1
    Path("all.sam").write_text("".join(source + records * (copies - 1)))
    subprocess.run(["samtools", "view", "-h", "-o", f"t.{form}", "all.sam"], check=True)
    found = rows(
        f"select qname, flag, coalesce(pos, 0), coalesce(cigar, '*'), seq, tags from 't.{form}'"
    )
    cells = [line.rstrip("\n").split("\t") for line in records]
    assert found == copies * [
        (c[0], int(c[1]), int(c[3]), c[5], c[9], "\t".join(c[11:]) or None) for c in cells
    ]


@pytest.mark.parametrize("ranks", [1, 3])
def test_other_commands_take_a_query_for_their_table(ranks):
    np.save("all.npy", points := blobs(500, 3))
    np.save("some.npy", points[points[:, 2] > 0, :2])
    query = "select c0, c1 from 'all.npy' where c2 > 0"
    expected = whorl("kmeans", "some.npy", "-k4").stdout
    assert whorl("kmeans", "--query", query, "-k4", ranks=ranks).stdout == expected
    edges = "select i, sum(i + 1::bigint) as j from generate_series(1, 2) i group by i"
    assert whorl("graph", "bfs", "--query", edges, "--source=2", ranks=ranks).stdout.split()[
        2:
    ] == ["1", "-1", "2", "0", "3", "1"]


def test_usage():
    Path("t.csv").write_text("a,b\n1,2\n")
    for arguments, message in [
        (["sql", "select * from 't.csv'", "-o", "t.csv"], "can't be an output too"),
        (["sql", "select 1", "-f", "t.csv"], "either a query or -f"),
        (["sql", "select 1", "--table", "t"], "NAME=FILE"),
        (["sql", "select 1", "--checkpoint", "saved", "--explain"], "not for its plan"),
        (["kmeans", "t.csv", "--query", "select 1", "-k1"], "takes the place of DATA"),
        (
            ["kmeans", "--query", "select * from 't.csv'", "-k1", "-o", "t.csv"],
            "can't be an output too",
        ),
    ]:
        assert message in failure(*arguments, status=2)
    assert "the query's result: " in failure("kmeans", "--query", "select 'a' as x", "-k1")


@pytest.mark.parametrize(("label", "is_noted"), [("Total", True), ('"SUM:"', True), ("c", False)])
def test_a_last_row_of_totals_is_pointed_out(label, is_noted):
    Path("t.csv").write_text(f"site,n\ntotal,1\nb,2\n{label},3\n\n")
    done = whorl("sql", "select sum(n) from 't.csv'")
    assert (done.stdout, "line 4 looks like a total" in done.stderr) == ("sum\n6\n", is_noted)
