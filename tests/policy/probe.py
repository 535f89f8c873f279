"""Prints, as JSON, what stored networks make of inputs that depend only on the features' names."""

import json
import sys
import zlib
from pathlib import Path

import numpy as np

from a3c_cov.policy import network
from a3c_cov.policy.layout import CURRENT_NAMES as NAMES
from a3c_cov.policy.weights import Weights


def inputs(names):
    return np.array([zlib.crc32(str(name).encode()) % 100 / 100 for name in names], np.float32)


def outputs(weights):
    ops, layers, config = network.NUMPY, weights.layers(), weights.config
    windows = inputs(range(2 * 3 * config.embedding)).reshape(2, 1, -1)
    windows = np.pad(windows, [(0, 0), (0, 0), (0, len(NAMES.role))])
    readouts = network.read_out(ops, layers, config, windows)
    pair = inputs([*NAMES.pair, "rules"])
    codes = network.encode(ops, layers, inputs(NAMES.state), inputs(NAMES.slot)[None], 1, readouts)
    memory = network.recur(ops, layers, config, codes.state, inputs(range(96)))
    heads = network.decide(ops, layers, codes, memory, np.tile(pair, (1, len(NAMES.operator), 1)))
    havoc = np.array(NAMES.operator) == "havoc"
    candidate = np.hstack([inputs(NAMES.candidate), pair, havoc, inputs(NAMES.choice)])
    others = [
        *(heads.value, heads.give_up, *heads.row[0]),
        *(heads.lengths[0] + layers["out/length"][havoc][0]),
        network.rate_objectives(ops, layers, inputs(NAMES.objective), readouts[0]),
        *network.rate_candidates(ops, layers, candidate, heads.slots[0]),
    ]
    logits = dict(zip(NAMES.operator, heads.edits[0].tolist(), strict=True))
    return logits | {f"head {index}": float(value) for index, value in enumerate(others)}


if __name__ == "__main__":
    print(json.dumps([outputs(Weights.load(Path(path))) for path in sys.argv[1:]]))
