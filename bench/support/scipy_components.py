"""usage: scipy_components.py EDGES RESULT THREADS. As whorl graph wcc, with pyarrow and SciPy."""

import sys

import numpy as np
import pyarrow as pa
import pyarrow.csv as csv
from scipy.sparse import csgraph, csr_array


def main(edges: str, result: str, threads: str) -> None:
    pa.set_cpu_count(int(threads))
    table = csv.read_csv(
        edges, csv.ReadOptions(column_names=["a", "b"]), csv.ParseOptions(delimiter=" ")
    )
    # Ids may be sparse, and hashing numbers them sooner than numpy.unique does.
    coded = pa.concat_arrays([*table["a"].chunks, *table["b"].chunks]).dictionary_encode()
    ids, ends = coded.dictionary.to_numpy(), coded.indices.to_numpy().reshape(2, -1)
    matrix = csr_array((np.ones(len(table)), tuple(ends)), shape=(len(ids), len(ids)))
    count, labels = csgraph.connected_components(matrix, connection="weak")
    lowest = np.full(count, ids.max())
    np.minimum.at(lowest, labels, ids)
    order = np.argsort(ids)
    csv.write_csv(pa.table({"vertex": ids[order], "component": lowest[labels[order]]}), result)


if __name__ == "__main__":
    main(*sys.argv[1:])
