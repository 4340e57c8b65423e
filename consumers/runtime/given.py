"""The model and the options that a worker is given, beside those that its group has."""

from dataclasses import fields
from typing import Any

from streamnb.consumers.errors import Refusal
from streamnb.consumers.monitoring.slips import Slips
from streamnb.consumers.settings import Settings
from streamnb.consumers.state import schema
from streamnb.consumers.state.replica import refusing_codec_errors
from streamnb.consumers.state.schema import Setup
from streamnb.scorer import Scorer
from streamnb.scoring.learners import model_name
from streamnb.storage import codecs, model_files

_FIXED = "topic", "target", "id"
# Options that do nothing without another.
_NEEDS = {"label_wait": "labels_topic", "join_megabytes": "labels_topic"}


def checked_scorer(model: Any, target: str, scoring: dict[str, Any], codec: Any) -> Scorer:
    """A scorer with a copy of the model, unless no group could work with that."""
    with refusing_codec_errors():
        copy = None if model is None else codecs.copy_of(model, codec)
    scorer = Scorer(copy, target=target, **scoring)
    for name in scorer.class_weights():
        schema.check_class(name)
    return scorer


class GivenModel:
    """`scorer` has the settings and the warm start of a new group.

    With `any_type`, a group that has a model may have one of another type.
    """

    def __init__(self, model: Any, settings: Settings, any_type: bool) -> None:
        self.scorer = scorer = checked_scorer(
            model, settings.target, settings.scoring, settings.codec
        )
        self._settings, self._any_type = settings, any_type
        self.has_begun_group = False
        self.slips = Slips(settings, scorer)
        if settings.default_label is not None:
            default = scorer.label(settings.default_label)
            if default is None or default not in (scorer.allowed or [default]):
                raise Refusal(f"`default_label` must name a class, not {settings.default_label!r}")
        defaults = {option.name: option.default for option in fields(settings)}
        for name, needed in _NEEDS.items():
            if getattr(settings, name) != defaults[name] and not getattr(settings, needed):
                self.slips.warn(f"`{name}` has no effect without `{needed}`")

    def check(self, setup: Setup, stored: Scorer, is_replaced: bool) -> None:
        """Refuses to go on under other settings than the group's, unless that is accepted."""
        settings, model = self._settings, self.scorer.model
        for name in _FIXED:
            self._insist(name, getattr(setup, name), getattr(settings, name))
        if model is None:
            return
        theirs, ours = _describe(stored), _describe(self.scorer)
        if theirs != ours and not self._suits(stored.model):
            # Another library's model may change its own parameters as it learns.
            is_foreign = not model_files.is_own(model)
            is_alike = is_foreign and model_name(model) == model_name(stored.model)
            if not (is_replaced or is_alike):
                self._insist("model", theirs, ours)
            self.slips.warn(
                f"group {settings.group} goes on with its model {theirs}, so {ours} has no effect; "
                "`replace_model` changes a group's model"
            )
        elif getattr(model, "class_counts", None) and not self.has_begun_group:
            self.slips.warn(
                f"group {settings.group} has a model already, so the one given is not loaded; "
                "`replace_model` changes a group's model"
            )

    def _suits(self, stored: Any) -> bool:
        if not (self._any_type and model_files.is_own(stored)):
            return False
        theirs, ours = stored._get_params(), self.scorer.model._get_params()
        return all(ours[name] == theirs[name] for name in ours.keys() & theirs)

    def _insist(self, name: str, was: object, now: object) -> None:
        if was != now and "settings" not in self._settings.accept:
            raise Refusal(
                f"group {self._settings.group} was started with {name} {was}, not {now}; give the "
                'same again, choose a new group, or use `accept=["settings"]`, which keeps '
                "the stored model"
            )


def _describe(scorer: Scorer) -> str:
    return _spelled(scorer.model) + (f" and kinds {_spelled(scorer.kinds)}" if scorer.kinds else "")


def _spelled(value: Any) -> str:
    """The same for equal settings, in any process."""
    if isinstance(value, type):
        return value.__name__
    if hasattr(value, "steps"):  # of a pipeline
        return " | ".join(map(_spelled, value.steps.values()))
    if hasattr(value, "_get_params"):
        params = value._get_params().items()
        return f"{type(value).__name__}({', '.join(f'{k}={_spelled(v)}' for k, v in params)})"
    if isinstance(value, dict):
        return f"{{{', '.join(sorted(f'{k!r}: {_spelled(v)}' for k, v in value.items()))}}}"
    if isinstance(value, list | tuple | set | frozenset):
        order = sorted if isinstance(value, set | frozenset) else list
        return f"[{', '.join(order(map(_spelled, value)))}]"
    if value is None or isinstance(value, str | int | float):
        return repr(value)
    return str(getattr(value, "__name__", type(value).__name__))
