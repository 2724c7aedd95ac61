"""python -m benchmarks.speed [PART...]

`live` starts a PulseAudio server of its own. The parts on a corpus of SLEEP's size run only when they are named.
"""

import argparse

from threadpoolctl import threadpool_limits

from benchmarks.common import SCRATCH, table
from benchmarks.speed import corpora, kernels, recordings, shifts

USUAL = (
    *(kernels.words, kernels.codebooks, kernels.fisher),
    *(recordings.long_files, recordings.channels, recordings.clips, recordings.api, recordings.start),
    *(shifts.live, shifts.personal, shifts.profiles),
    *(corpora.encoder, corpora.baselines, corpora.recipes, corpora.tenth),
)
PARTS = {part.__name__: part for part in (*USUAL, corpora.sleep_live, corpora.sleep_vetrab)}

parser = argparse.ArgumentParser()
parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
names = parser.parse_args().parts
if unknown := set(names) - set(PARTS):
    parser.error(f"there is no part {unknown.pop()}")
SCRATCH.mkdir(exist_ok=True)
with threadpool_limits(1):
    parts = [PARTS[name] for name in names] or USUAL
    table(("Work; peer", "Ours", "Peer", "Peer / ours", "Notes"), (line for part in parts for line in part()))
