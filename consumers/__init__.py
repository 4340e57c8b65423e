"""Scoring and learning from Kafka topics, exactly once."""

from typing import TYPE_CHECKING

from streamnb.lazy import lazy_names

if TYPE_CHECKING:
    from streamnb.consumers.errors import Outage as Outage
    from streamnb.consumers.errors import Refusal as Refusal
    from streamnb.consumers.export import export_model as export_model
    from streamnb.consumers.monitoring.observer import Counts as Counts
    from streamnb.consumers.monitoring.observer import Health as Health
    from streamnb.consumers.monitoring.observer import Observer as Observer
    from streamnb.consumers.monitoring.observer import Report as Report
    from streamnb.consumers.produce import produce_records as produce_records
    from streamnb.consumers.replace import replace_model as replace_model
    from streamnb.consumers.scorer import KafkaScorer as KafkaScorer
    from streamnb.consumers.status import group_status as group_status

_MODULES = {
    "Counts": "monitoring.observer",
    "Health": "monitoring.observer",
    "KafkaScorer": "scorer",
    "Observer": "monitoring.observer",
    "Outage": "errors",
    "Refusal": "errors",
    "Report": "monitoring.observer",
    "export_model": "export",
    "group_status": "status",
    "produce_records": "produce",
    "replace_model": "replace",
}
__all__ = list(_MODULES)
__getattr__, __dir__ = lazy_names(globals(), _MODULES)
