import argparse
import random
from pathlib import Path

from large_fixtures import lm_eval_runs
from large_fixtures.shapes import SHAPES, build

parser = argparse.ArgumentParser(prog="python -m large_fixtures", description="Write seeded, valid evidence.")
parser.add_argument("shape", choices=[*SHAPES, *lm_eval_runs.SHAPES])
parser.add_argument("folder", type=Path)
parser.add_argument("--scale", type=float, default=1, help="multiply the number of cases, jobs or handoffs")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--minified", action="store_true")
parser.add_argument("--sorted-keys", action="store_true")
options = parser.parse_args()

minified = {"indent": None, "separators": (",", ":")} if options.minified else {}
if options.shape in lm_eval_runs.SHAPES:
    lm_eval_runs.SHAPES[options.shape](options.folder, random.Random(options.seed), options.scale)
else:
    style = {"sort_keys": options.sorted_keys, **minified}
    build(options.shape, options.folder, scale=options.scale, seed=options.seed, **style)
