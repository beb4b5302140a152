"""Every timing in docs/benchmarks.md, from one run. Needs the bench, dask, spark and test extras."""

import argparse
import compileall
import subprocess
import sys
from pathlib import Path

import evenhand

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--acs", metavar="PARQUET", help="ACS Income, as published in dssg/aequitas")
parser.add_argument("--aequitas", metavar="PYTHON", help="an interpreter that has Aequitas")
options = parser.parse_args()
SCRIPTS = {
    "audit_peers": ["--aequitas", options.aequitas] * bool(options.aequitas),
    "model_peers": ["--acs", options.acs] * bool(options.acs),
    "method_peers": [],
    "investigation_peers": [],
    "start_up": [],
    "features": [],
}

compileall.compile_dir(Path(evenhand.__file__).parent, quiet=1)  # start-up is timed as it is once installed
for script, arguments in SCRIPTS.items():
    print(f"\n## {script}", flush=True)
    subprocess.run([sys.executable, Path(__file__).with_name(f"{script}.py"), *arguments], check=True)
