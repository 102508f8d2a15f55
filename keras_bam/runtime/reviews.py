"""The methods that sum up a whole file of reviews."""

from typing import TYPE_CHECKING, Any

from keras_bam.core.predictor import Predictor
from keras_bam.core.task import Inputs
from keras_bam.data.inputs import as_inputs

if TYPE_CHECKING:
    from keras_bam.report import Report
    from keras_bam.report.complaints.results import Complaints


def find_complaints(model: Any, texts: Any, praise: bool, options: dict[str, Any]) -> "Complaints":
    """Does the work of `model.complaints`."""
    from keras_bam.report.options import ComplaintOptions
    from keras_bam.report.reading import ReviewAnalysis
    from keras_bam.runtime.ready_made import pretrained_models

    settings = ComplaintOptions(**options)
    return (
        ReviewAnalysis(model, _inputs(model, texts), settings, pretrained_models())
        .opinions(praise)
        .top(settings.top)
    )


def make_report(model: Predictor, texts: Any, labels: Any, options: dict[str, Any]) -> "Report":
    """Does the work of `model.report`."""
    from keras_bam.report import Report, ReportOptions
    from keras_bam.runtime.ready_made import pretrained_models

    return Report(
        model, _inputs(model, texts), labels, ReportOptions(**options), pretrained_models()
    )


def _inputs(model: Predictor, texts: Any) -> Inputs:
    task = model.task
    return as_inputs(texts, None if task.finds_aspects else task.fields)
