"""What hub mirrors and rank groups each save in one PageRank iteration on a Kronecker graph.

It prints counts and no times, so the ranks may outnumber the cores. Exits with 1 if the results
differ.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from support import graphs
from support.arguments import conclude
from support.running import ROOT, WHORL, print_row

VARIANTS = {
    "neither": "--hub-degree 0 --group-size 1",
    "mirrors": "--group-size 1",
    "groups": "--hub-degree 0",
    "both": "",
}
COUNTERS = ["hubs", "edge_messages", "hub_messages", "peers", "waves", "parcels", "bytes"]


def main() -> int:
    parser = argparse.ArgumentParser("./dev bench graph_ranks", description=__doc__)
    parser.add_argument("--ranks", type=int, default=16)
    parser.add_argument("--scale", type=int, default=20)
    options = parser.parse_args()
    results = set()
    with tempfile.TemporaryDirectory() as name:
        edges, summary = Path(name) / "edges.txt", Path(name) / "summary.json"
        graphs.write(edges, *graphs.kronecker(options.scale)[:2])
        print_row("saving", "edges", *COUNTERS)
        for variant, flags in VARIANTS.items():
            command = [
                ROOT / "tests/support/launch",
                options.ranks,
                WHORL,
                "graph",
                "pagerank",
                edges,
            ]
            command += ["--summary", summary, *f"--max-iter 1 --tol 0 -t 1 -q {flags}".split()]
            results.add(subprocess.check_output(list(map(str, command))))
            figures = json.loads(summary.read_text())
            counts = [figures["edges"], *(figures["engine"][counter] for counter in COUNTERS)]
            print_row(variant, *(f"{count:,}" for count in counts))
    return conclude(len(results) == 1)


if __name__ == "__main__":
    sys.exit(main())
