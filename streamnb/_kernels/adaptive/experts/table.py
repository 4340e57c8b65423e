"""The experts of AdaptiveBayes. To add one, add its row, and a step in streamnb/migrations."""

from collections.abc import Callable
from typing import NamedTuple

from streamnb._kernels.adaptive.encoder import Encoder
from streamnb._kernels.adaptive.experts.base import Expert
from streamnb._kernels.adaptive.experts.boosting.booster import Booster
from streamnb._kernels.adaptive.experts.forest import Forest
from streamnb._kernels.adaptive.experts.gaussians import Gaussians
from streamnb._kernels.adaptive.experts.logistic import Logistic
from streamnb._kernels.adaptive.experts.neighbours import Neighbours
from streamnb._kernels.adaptive.experts.ngrams import Ngrams
from streamnb._kernels.adaptive.experts.rates import Rates
from streamnb._kernels.adaptive.experts.replay_buffer import ReplayBuffer
from streamnb._kernels.adaptive.window import Window


class Shared(NamedTuple):
    """The parts that experts are built on."""

    window: Window
    encoder: Encoder
    replay_buffer: ReplayBuffer
    history: int  # the most events that any expert may keep


class Row(NamedTuple):
    # Its state and its weights are stored under this. For an expert that older state lacks, a
    # migration puts None in place of the state: it then refits.
    name: str
    # In a record of opinions. Records wait in topics, so a bit is never given to another expert.
    bit: int
    first_trust: float
    make: Callable[[Shared], Expert] | None  # None where the core itself gives the opinion
    is_costly: bool = False  # asked only when the cheap ones are unsure
    skip_if_idle: bool = False  # not asked while the stacker has little use for it
    is_correction: bool = False  # to the others' verdict, and so silent where they all are
    learns_by_judging: bool = False  # so it is asked again when a label comes late
    trust_key: str | None = None  # in `AdaptiveBayes.trust`, if not its name


def _rates(name: str, bit: int, horizon: float, most_cells: int) -> Row:
    def make(shared: Shared) -> Expert:
        return Rates(shared.encoder, horizon, most_cells)

    return Row(name, bit, 0.0, make, skip_if_idle=True, is_correction=True)


# The core takes each kind as a range of slots: its own opinions, the cheap experts with the
# corrections last, and the costly. Bits 3 and 8 are those of experts of format 2.
EXPERTS = [
    Row("prior", 0, -0.3, None),  # below 0, as each of the others counts it too
    Row("naive", 1, 0.1, None),
    Row(
        "forest",
        2,
        0.4,
        lambda shared: Forest(shared.window),
        skip_if_idle=True,
        learns_by_judging=True,
    ),
    Row(
        "logistic",
        4,
        0.3,
        lambda shared: Logistic(shared.encoder, shared.replay_buffer),
        skip_if_idle=True,
        learns_by_judging=True,
        trust_key="effects",
    ),
    Row("boosted trees", 5, 0.4, lambda shared: Booster(shared.window, shared.history)),
    Row("n-grams", 6, 0.5, lambda shared: Ngrams(shared.window, shared.replay_buffer)),
    _rates("short rates", 7, horizon=100, most_cells=100_000),
    _rates("long rates", 9, horizon=30_000, most_cells=800_000),
    Row(
        "neighbours",
        10,
        0.3,
        lambda shared: Neighbours(shared.window),
        is_costly=True,
        skip_if_idle=True,
        learns_by_judging=True,
    ),
    Row(
        "covariance",
        11,
        0.1,
        lambda shared: Gaussians(shared.window),
        is_costly=True,
        skip_if_idle=True,
    ),
]
SLOTS = {row.name: slot for slot, row in enumerate(EXPERTS)}
