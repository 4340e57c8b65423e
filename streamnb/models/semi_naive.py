from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any, Literal

from streamnb._kernels.semi.covariance.core import CovarianceCore
from streamnb._kernels.semi.declared.core import DeclaredCore
from streamnb._kernels.semi.tan.core import TanCore
from streamnb._kernels.values.reader import Reader, shown
from streamnb.models.base import BayesClassifier

MAX_PARENTS = 30
MAX_DECLARED_PAIRS = 10_000


class SemiNaiveBayes(BayesClassifier[DeclaredCore | TanCore | CovarianceCore]):
    """Naive Bayes in which a feature may depend on others, so that shared evidence counts once.

    Within each class, a number is regressed on its numeric parents, and has its own statistics at
    each level of its categorical ones. A category may depend on categories. Text stays naive.

    Parameters
    ----------
    parents
        Each feature's parents, as in `{"x2": ["x1"]}`. None learns a tree, and revises it as data
        comes. "full" gives each class a shrunk covariance over the numbers.
    alpha, prior_alpha, var_prior, half_life, kinds
        As in `NaiveBayes`.

    References
    ----------
    Friedman, Geiger and Goldszmidt (1997). Bayesian network classifiers. Machine Learning 29,
    131-163. The learned tree.

    Friedman (1989). Regularized discriminant analysis. Journal of the American Statistical
    Association 84, 165-175. Shrinking each class's covariance toward the shared one.

    Examples
    --------
    >>> model = SemiNaiveBayes()
    >>> for step in range(60):
    ...     size, wobble = step % 10, step % 3
    ...     model.learn_one({"size": size, "price": 2 * size + wobble}, "fair")
    ...     model.learn_one({"size": size, "price": 18 - 2 * size + wobble}, "odd")
    >>> model.structure
    {'size': ['price']}
    >>> model.predict_one({"size": 1, "price": 17})
    'odd'
    """

    _additive = False
    _shaping = ("parents",)

    def __init__(
        self,
        parents: Mapping[Any, Iterable[Any]] | Literal["full"] | None = None,
        alpha: float = 1.0,
        prior_alpha: float = 1.0,
        var_prior: float = 1.0,
        half_life: float | None = None,
        kinds: Mapping[Any, str] | None = None,
    ) -> None:
        self.parents = _as_lists(parents) if isinstance(parents, Mapping) else parents
        self.alpha = alpha
        self.prior_alpha = prior_alpha
        self.var_prior = var_prior
        self.half_life = half_life
        self.kinds = kinds
        super().__init__()

    @property
    def structure(self) -> dict[Any, list[Any]]:
        """The parents, as they are now, of each feature that has any."""
        return self._core.structure()

    def refit(self) -> None:
        """Bring the tree, or the covariance, up to date now. Learning does so on a schedule."""
        self._core.refit()

    def summary(self) -> dict[Any, dict[Any, dict[str, Any]]]:
        """As in `NaiveBayes`, with each feature's statistics given its parents added."""
        summary = super().summary()
        for label, key, facts in self._core.dependencies():
            summary.get(label, {}).get(key, {}).update(facts)
        for key, transform in self._core.transforms().items():
            for features in summary.values():
                features.get(key, {})[transform] = True
        return summary

    def _new_core(self) -> DeclaredCore | TanCore | CovarianceCore:
        reader = Reader("mixed", self.kinds)
        settings = reader, self.alpha, self.prior_alpha, self.var_prior, self.half_life
        if self.parents is None:
            return TanCore(*settings)
        if isinstance(self.parents, Mapping):
            declared = _as_lists(self.parents)
            _check(declared, self.kinds or {})
            return DeclaredCore(_with_stand_ins(declared), *settings)
        if isinstance(self.parents, str) and self.parents == "full":
            return CovarianceCore(*settings)
        raise ValueError(f"parents must be a mapping, None or 'full', not {shown(self.parents)}")


def _as_lists(parents: Mapping[Any, Any]) -> dict[Any, list[Any]]:
    """Each child's parents as a list. A lone name counts as one, and a set gets an order."""
    lists = {}
    for child, names in parents.items():
        if isinstance(names, str) or not isinstance(names, Iterable):
            names = [] if names is None else [names]
        ordered = sorted(names, key=str) if isinstance(names, set | frozenset) else names
        try:
            lists[child] = list(dict.fromkeys(ordered))
        except TypeError:
            raise TypeError(f"parents: those of {shown(child)} must be feature names") from None
    return lists


def _check(declared: dict[Any, list[Any]], kinds: Mapping[Any, str]) -> None:
    if sum(map(len, declared.values())) > MAX_DECLARED_PAIRS:
        raise ValueError(f"parents: too many dependencies: the limit is {MAX_DECLARED_PAIRS:,}")
    for child, parents in declared.items():
        if len(parents) > MAX_PARENTS:
            raise ValueError(f"parents: {shown(child)} has over {MAX_PARENTS}; try parents='full'")
        for parent in parents:
            pair = kinds.get(child), kinds.get(parent)
            if "text" in pair or "ignore" in pair or pair == ("category", "number"):
                raise ValueError(
                    f"parents: {shown(child)} can't depend on {shown(parent)}, given kinds: "
                    "numbers depend on numbers or categories, and categories on categories"
                )
    try:
        TopologicalSorter(declared).prepare()
    except CycleError as error:
        cycle = " -> ".join(map(shown, error.args[1]))
        raise ValueError(f"parents form a cycle: {cycle}") from None


def _with_stand_ins(declared: dict[Any, list[Any]]) -> dict[Any, list[list[Any]]]:
    """Each child's parents, then what shares their evidence: its grandparents, and a sibling.

    With the parents missing, those would otherwise count as independent of the child again.
    """
    # Ordered by name, so that equal declarations give equal cores.
    by_name = {child: declared[child] for child in sorted(declared, key=str) if declared[child]}
    eldest: dict[frozenset[Any], Any] = {}
    choices = {}
    for child, parents in by_name.items():
        choices[child] = [parents]
        grandparents = [name for parent in parents for name in by_name.get(parent, ())]
        if grandparents := [name for name in dict.fromkeys(grandparents) if name not in parents]:
            choices[child].append(grandparents[:MAX_PARENTS])
        if (sibling := eldest.setdefault(frozenset(parents), child)) is not child:
            choices[child].append([sibling])
    return choices
