"""python -m benchmarks [SUITE ...]"""

import os
import sys
from contextlib import redirect_stderr
from importlib import import_module
from io import StringIO

SUITES = ("thesis", "survey", "diagnosis", "ordered", "batch", "sweep", "commands", "size")


def main(suites: list[str]) -> None:
    if unknown := set(suites) - set(SUITES):
        sys.exit(f"No suite {', '.join(unknown)}. Choose from: {', '.join(SUITES)}.")
    for library in ("OPENBLAS", "OMP", "MKL"):  # one core, for the peers as for us
        os.environ[f"{library}_NUM_THREADS"] = "1"
    missed = 0
    for suite in suites or SUITES:
        print(f"\n### {suite}\n\n| Work | Measured | Target | | From |\n|---|---|---|---|---|")
        with redirect_stderr(StringIO()):  # progress lines would break up the table
            for result in import_module(f"benchmarks.{suite}").results():
                print(result, flush=True)
                missed += not result.is_met
    print(f"\nTargets missed: {missed}")


if __name__ == "__main__":
    main(sys.argv[1:])
