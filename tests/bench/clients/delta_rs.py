"""delta-rs's full vacuum. usage: delta_rs.py TABLE"""

import json
import os
import sys
import time

import deltalake

# The most listings in flight, on tables where it lists by partition. The default is 10.
os.environ["DELTARS_VACUUM_LIST_CONCURRENCY"] = "128"

start = time.monotonic()
deltalake.DeltaTable(sys.argv[1]).vacuum(dry_run=False, full=True)
facts = {"version": deltalake.__version__, "after_startup_s": round(time.monotonic() - start, 3)}
print("\nbench:", json.dumps(facts))
