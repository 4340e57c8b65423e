"""streamnb's classifiers as a scikit-learn estimator."""

from typing import Any, Self

import narwhals as nw
import numpy as np

from streamnb.models.adaptive import AdaptiveBayes
from streamnb.models.base import BayesClassifier
from streamnb.models.counting import CountClassifier
from streamnb.models.semi_naive import SemiNaiveBayes

try:
    from scipy.sparse import issparse
    from scipy.special import log_softmax
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets, unique_labels
    from sklearn.utils.validation import check_array, check_is_fitted, column_or_1d, validate_data
except ImportError as error:
    raise ImportError(
        'streamnb.sklearn needs scikit-learn 1.6 or later: pip install "streamnb[sklearn]"'
    ) from error

__all__ = ["Classifier", "expected_failed_checks"]

_NESTED = "model__"


class Classifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Fits one of streamnb's classifiers to frames, arrays or sparse matrices, row by row in order.

    Parameters
    ----------
    model
        The classifier whose type and parameters to use; `AdaptiveBayes()` by default. It is never
        changed, and what it has learned is not used.

    Attributes
    ----------
    model_
        The fitted classifier.
    classes_
        The labels, sorted. One that `model_` hasn't learned yet has the probability 0.
    n_features_in_, feature_names_in_
        As in any estimator.

    Examples
    --------
    >>> from streamnb import NaiveBayes
    >>> X = [["nl", 12.0], ["de", None], ["nl", 15.0], ["de", 90.0]]
    >>> classifier = Classifier(NaiveBayes()).fit(X, ["ok", "fraud", "ok", "fraud"])
    >>> classifier.classes_.tolist(), classifier.predict([["de", None]]).tolist()
    (['fraud', 'ok'], ['fraud'])
    """

    model_: BayesClassifier[Any]
    classes_: Any
    _is_closed: bool  # whether `classes` has been given

    def __init__(self, model: BayesClassifier[Any] | None = None) -> None:
        self.model = model

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn these rows, and drop any learned before."""
        if self.__sklearn_is_fitted__():
            del self.model_
        return self.partial_fit(X, y, sample_weight=sample_weight)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn more rows. Once `classes` is given, any other label is refused."""
        is_first = not self.__sklearn_is_fitted__()
        model = self._template().clone() if is_first else self.model_
        X = self._checked(X, reset=is_first)
        y = column_or_1d(y, warn=True)
        check_classification_targets(y)
        known = [] if is_first else [self.classes_]
        found = unique_labels(y, *known)
        is_closed = not is_first and self._is_closed
        if classes is not None or is_closed:
            allowed = self.classes_ if is_closed else unique_labels(classes)
            if classes is not None and not np.array_equal(unique_labels(classes), allowed):
                raise ValueError(f"`classes` differs from the earlier {allowed.tolist()}")
            if others := [label for label in found.tolist() if label not in allowed]:
                raise ValueError(f"the label {others[0]!r} is not among `classes`")
            found, is_closed = allowed, True
        try:
            model.learn_many(X, y, sample_weight)
        except BaseException:
            if not is_first:  # an interrupt may leave the first rows learned
                self.classes_ = unique_labels(self.classes_, model.classes_)
            raise
        if not model.classes_:
            raise ValueError("there is nothing to learn: X is empty, or every weight is zero")
        self.classes_, self._is_closed, self.model_ = found, is_closed, model
        return self

    def predict(self, X: Any) -> Any:
        """Each row's likeliest class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Any:
        """Each row's probabilities, with the columns in the order of `classes_`."""
        check_is_fitted(self)
        return self._sorted(self.model_.predict_proba_many(self._checked(X)), 0.0)

    def predict_log_proba(self, X: Any) -> Any:
        """The logarithm of `predict_proba`, also where that is too small for a float."""
        check_is_fitted(self)
        scores = np.array(self.model_.joint_log_likelihood_many(self._checked(X)))
        scores[np.isneginf(scores).all(axis=1)] = 0.0  # without smoothing, no class may fit
        return self._sorted(log_softmax(scores, axis=1), -np.inf)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params: dict[str, Any] = super().get_params(deep=False)
        if deep and isinstance(self.model, BayesClassifier | None):
            params |= {_NESTED + k: v for k, v in self._template()._get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """A parameter such as `model__alpha` replaces `model` by a clone that has it."""
        nested = {k.removeprefix(_NESTED): v for k, v in params.items() if k.startswith(_NESTED)}
        super().set_params(**{k: v for k, v in params.items() if not k.startswith(_NESTED)})
        if nested:
            model = self._template()
            if unknown := nested.keys() - (valid := model._get_params()):
                raise ValueError(
                    f"{type(model).__name__} has no parameter {min(unknown)!r}: "
                    f"it has {', '.join(valid)}"
                )
            self.model = type(model)(**valid | nested)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.input_tags.string = tags.input_tags.categorical = True
        if isinstance(self.model, CountClassifier):  # poor on measurements, as scikit-learn's are
            tags.input_tags.positive_only = tags.classifier_tags.poor_score = True
        return tags

    def _template(self) -> BayesClassifier[Any]:
        if not isinstance(self.model, BayesClassifier | None):
            raise TypeError(
                f"`model` must be one of streamnb's classifiers, such as NaiveBayes(), "
                f"not {self.model!r}"
            )
        return AdaptiveBayes() if self.model is None else self.model

    def _checked(self, X: Any, reset: bool = False) -> Any:
        """X with the column names of the first fit, since scikit-learn goes by position."""
        frame = nw.from_native(X, eager_only=True) if nw.dependencies.is_into_dataframe(X) else None
        if frame is None:
            # Left to itself, numpy would turn a list's numbers and gaps into strings.
            X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = check_array(X, accept_sparse="csr", dtype=None, ensure_all_finite=False)
        validate_data(self, X, reset=reset, skip_check_array=True)
        columns = None if frame is None else list(frame.columns)
        if reset:
            self._columns, self._library = columns, None if frame is None else frame.implementation
        if columns == self._columns:
            return X
        array = frame.to_numpy() if frame is not None else X.toarray() if issparse(X) else X
        if self._columns is None:
            return array
        by_name = dict(zip(self._columns, array.T, strict=True))
        return nw.from_dict(by_name, backend=self._library).to_native()

    def _sorted(self, scores: Any, unlearned: float) -> Any:
        """The model's columns, which are in the order first seen, in the order of `classes_`."""
        places = {label: place for place, label in enumerate(self.classes_.tolist())}
        result = np.full((len(scores), len(places)), unlearned)
        result[:, [places[label] for label in self.model_.classes_]] = np.asarray(scores)
        return result


def expected_failed_checks(estimator: Classifier) -> dict[str, str]:
    """The checks that can't hold and why, for `check_estimator` and `parametrize_with_checks`."""
    model, failures = estimator._template(), {}
    if isinstance(model, AdaptiveBayes | SemiNaiveBayes) or getattr(model, "half_life", None):
        for sort in "dense", "sparse":
            name = f"check_sample_weight_equivalence_on_{sort}_data"
            failures[name] = "the check shuffles the rows, and the model heeds their order"
    if isinstance(model, CountClassifier):
        failures["check_positive_only_tag_during_fit"] = "the refusal is in other words"
    return failures
