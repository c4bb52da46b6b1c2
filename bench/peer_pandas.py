"""pandas' way from an edge table to numbered nodes. Usage: peer_pandas.py FILE"""

import json
import sys
import time

import pandas as pd

start = time.perf_counter()
edges = pd.read_csv(sys.argv[1])
ids = pd.factorize(pd.concat([edges.source, edges.target]))[1]
print(json.dumps({"ms": 1000 * (time.perf_counter() - start), "nodes": len(ids)}))
