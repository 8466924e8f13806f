"""URLs give the bytes that local files give."""

import itertools
import random
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import s3_server
from dna import bases, make_family, write_fasta
from programs import blobs, command_line, failure, read_json, whorl
from reads import make_sample

pytestmark = pytest.mark.skipif(not s3_server.PROGRAM.exists(), reason="no S3 server")
NUMBERS = itertools.count()


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    started = s3_server.Server(tmp_path_factory.mktemp("s3"))
    yield started
    started.process.kill()
    started.process.wait()


@pytest.fixture
def bucket(server, monkeypatch):
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return s3_server.Bucket(server, f"bucket-{next(NUMBERS)}")


def put_points(bucket, name="points.npy", rows=2000):
    points = blobs(rows, 8)
    if name.endswith(".parquet"):
        pq.write_table(pa.table({f"c{at}": one for at, one in enumerate(points.T)}), name)
    elif name.endswith(".npy"):
        np.save(name, points)
    else:
        np.savetxt(name, points, delimiter=",")
    return bucket.put(name)


@pytest.mark.parametrize(
    ("name", "rows", "ranks"),
    [("points.npy", 900_000, 1), ("a b%20ü.parquet", 2000, 3), ("points.csv.gz", 2000, 1)],
)
def test_input_result_and_model(bucket, name, rows, ranks):
    url = put_points(bucket, name, rows)
    for data, folder in [(name, "."), (url, f"{bucket.url}/out")]:
        outputs = ["-o", f"{folder}/labels.npy", "--model", f"{folder}/model"]
        whorl("kmeans", data, "-k5", "--max-iter=3", *outputs, ranks=ranks)
    assert bucket.names() == sorted([name, "out/labels.npy", "out/model"])
    assert bucket.get("out/model") == Path("model").read_bytes()
    whorl("predict", f"{bucket.url}/out/model", url, "-o", "again.npy")
    assert bucket.get("out/labels.npy") == Path("labels.npy").read_bytes()
    assert bucket.get("out/labels.npy") == Path("again.npy").read_bytes()


def test_patterns_and_folders(bucket):
    for number, key in enumerate(["t/a.csv", "t/b.csv", "t/x/y=1/c.csv", "t/.d.csv", "t/e.txt"]):
        bucket.put(key, f"n\n{10**number}\n".encode())
    for pattern, total in [("t/*.csv", 11), ("**/*.csv", 111), ("t/?/y=1/c.csv", 100)]:
        query = f"select sum(n) from '{bucket.url}/{pattern}'"
        assert whorl("sql", query).stdout == f"sum\n{total}\n"
    assert "no file matches" in failure("sql", f"select * from '{bucket.url}/u/*.csv'")

    Path("texts/more").mkdir(parents=True)
    for number, key in enumerate(["a", "b", "more/c", ".hidden"]):
        Path("texts", key).write_text("apple pear plum " * number + "quince fig")
        bucket.put(f"texts/{key}")
    topics = [whorl("lda", at, "-k2", "--pretokenized") for at in ("texts", f"{bucket.url}/texts/")]
    assert topics[0].stdout == topics[1].stdout


def test_reads_to_variants(bucket):
    reads, _ = make_sample(pairs=1500, bases_in_all=20_000)
    for name in ["ref.fa", *reads]:
        bucket.put(name)
    calls = []
    for folder in [".", bucket.url]:
        reference, alignments = f"{folder}/ref.fa", f"{folder}/sorted.bam"
        whorl("align", reference, *(f"{folder}/{one}" for one in reads), "--sort", "-o", alignments)
        lines = whorl("call", reference, alignments, ranks=2).stdout.splitlines()
        calls.append([line for line in lines if not line.startswith("##")])
    assert calls[0] == calls[1] and len(calls[0]) > 5
    assert len(bucket.names()) == 6  # With the indexes of the reference and of the alignments.
    listed = bucket.put("list.txt", b"sorted.bam\n")
    assert whorl("call", reference, "--list", listed).stdout.splitlines()[-1] == calls[0][-1]
    assert "built again" not in whorl("index", f"{bucket.url}/ref.fa").stderr


def test_search(bucket):
    make_family()
    found = whorl("search", bucket.put("query.fa"), bucket.put("db.fa")).stdout
    assert found == whorl("search", "query.fa", "db.fa").stdout != ""


def test_a_checkpoint_passes_over_a_damaged_object(bucket):
    command = ["kmeans", put_points(bucket), "-k20"]
    saving = [f"--checkpoint={bucket.url}/saved", "--checkpoint-every=0", "--summary=run.json"]
    expected = whorl(*command).stdout
    assert whorl(*command, *saving).stdout == expected
    saved = [key for key in bucket.names() if key.startswith("saved/")]
    assert len(saved) == 2
    bucket.put(saved[1], bucket.get(saved[1])[:-1])
    again = whorl(*command, *saving, ranks=2)
    assert again.stdout == expected and "trying the one before" in again.stderr
    assert read_json("run.json")["resumed_from"] > 0


def test_a_killed_run_resumes_from_its_stored_results(bucket):
    choices = random.Random(0)
    write_fasta("all.fa", {f"s{number}": bases(choices, 500) for number in range(330)})
    command = ["pairwise", "all.fa", "-t1", "-q"]
    saving = [f"--checkpoint={bucket.url}/saved/", "--checkpoint-every=0", "--summary=run.json"]

    def segments():
        return [key for key in bucket.names() if ".results-" in key]

    with subprocess.Popen(command_line("whorl", *command, *saving, "-o", "lost.tsv")) as first:
        while len(segments()) < 3 and first.poll() is None:
            time.sleep(0.01)
        first.kill()
    expected = whorl(*command).stdout
    assert whorl(*command, *saving).stdout == expected
    assert read_json("run.json")["resumed_from"] > 0

    bucket.put(segments()[1], b"damage")
    for is_damaged in [True, False]:
        again = whorl(*command, *saving)
        assert (again.stdout, "damaged" in again.stderr) == (expected, is_damaged)


def test_faults_are_named_and_lose_nothing(bucket):
    url, old = put_points(bucket), bucket.put("old.csv", b"old")
    assert "no such object" in failure("kmeans", f"{bucket.url}/absent.csv", "-k2", "-o", old)
    assert url in failure("kmeans", url, "-k9999", "-o", old)
    assert "is the input" in failure("kmeans", url, "-k2", "-o", url, status=2)
    assert "is the input" in failure("kmeans", f"{url}/", "-k2", "-o", f"S{url[1:]}", status=2)
    assert "it is a file" in failure("kmeans", url, "-k2", "--checkpoint", old)
    assert "it is a folder" in failure("kmeans", url, "-k2", "--model", bucket.url)
    assert "two outputs" in failure("kmeans", url, "-k2", "-o", old, "--centers", old, status=2)
    assert "cannot write s3://absent/x.csv" in failure("kmeans", "-", "-k2", "-os3://absent/x.csv")
    assert (bucket.names(), bucket.get("old.csv")) == (["old.csv", "points.npy"], b"old")


def test_credentials_are_never_shown(bucket):
    url = put_points(bucket)
    refused = failure("kmeans", url, "-k2", environment={"AWS_SECRET_ACCESS_KEY": "wrong-secret"})
    assert f"cannot read {url}" in refused and "secret" not in refused
    users = [f"key:{s3_server.SECRET}", "key:12/secret", "secret"]
    tokens = [f"{url}?token=secret", f"{bucket.url}/a b?sig=a/secret"]
    for name in [*(f"s3://{user}@{bucket.name}/x.csv" for user in users), *tokens]:
        for words in [
            ["kmeans", name, "-k2"],
            ["kmeans", url, "-k2", "--model", name],
            ["kmeans", url, "-k2", "--checkpoint", name],
            ["sql", f"select * from '{name}'"],
        ]:
            message = failure(*words, status=2)
            assert "in the environment" in message and "secret" not in message
    done = whorl("kmeans", url, "-k2", "--summary=run.json", "--report=run.html")
    said = done.stderr + Path("run.json").read_text() + Path("run.html").read_text()
    assert "dummy" not in said


@pytest.mark.release
def test_python_sees_an_object_that_has_changed(bucket):
    script = """if True:
        import os, sys, whorl
        from pyarrow import fs
        url = sys.argv[1]
        files = fs.S3FileSystem(
            region="us-east-1", endpoint_override=os.environ["AWS_ENDPOINT_URL"])
        for count in (2, 3):
            with files.open_output_stream(url[5:] + "/x.csv") as stream:
                stream.write(b"x\\n" + b"".join(b"%d\\n" % n for n in range(count)))
            whorl.KMeans(count).fit(url + "/x.csv").save(url + "/model")
            print(len(whorl.load(url + "/model").cluster_centers_))"""
    done = subprocess.run([sys.executable, "-c", script, bucket.url], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"2\n3\n", b""), done.stderr
