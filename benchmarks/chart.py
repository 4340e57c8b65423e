"""Draws docs/speed.svg from the rows of `benchmarks.library --json ROWS`.

uv run python -m benchmarks.chart ROWS
"""

import json
import math
import sys
from pathlib import Path

import leather

MODELS = ["GaussianNB", "CategoricalNB", "MultinomialNB"]
USUAL_SHAPES = ["10 features, 3 classes", "10,000 features, 3 classes"]
# The way in, the call, and the peer.
BARS = [
    ("shared keys", "learn_one", "river"),
    ("shared keys", "predict_proba_one", "river"),
    ("numpy, 200,000 rows", "learn_many", "scikit-learn"),
    ("numpy, 200,000 rows", "predict_proba_many", "scikit-learn"),
]

rows = json.loads(Path(sys.argv[1]).read_text())
ratios = {
    (row["model"], row["way"], row["call"]): row["ratios"]
    for row in rows
    if row["shape"] in USUAL_SHAPES
}
leather.theme.label_color = "#333"
chart = leather.Chart("Times faster than the peer's model of the same name")
for peer, colour in ("river", "#2f6fb0"), ("scikit-learn", "#d9822b"):
    found = {
        f"{model}.{call}": ratios[model, way, call][peer]
        for way, call, rival in BARS
        for model in MODELS
        if rival == peer
    }
    bars = [(math.log10(ratio), f"{name}: {ratio:.3g}x") for name, ratio in found.items()]
    chart.add_bars(bars, name=peer, fill_color=colour)
chart.add_x_scale(0, 3)
chart.add_x_axis(ticks=[0, 1, 2, 3], tick_formatter=lambda power, *_: f"{10**power}x")
chart.to_svg("docs/speed.svg", width=760, height=400)
