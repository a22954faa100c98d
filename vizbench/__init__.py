"""Find out which drawing makes a task easier, and where, before any user study."""

from typing import TYPE_CHECKING

from vizbench.core.lazy import lazy_exports

__version__ = "0.1.0"

_HOMES = {
    "VizbenchError": "core.errors",
    "Graph": "core.instances",
    "Grid": "core.instances",
    "Labels": "core.labels",
    "Task": "core.task",
    "technique": "core.technique",
    "Trials": "core.observer",
    "observer": "core.observer",
    "Run": "store.run",
    "Comparison": "store.comparison",
    "Verdict": "store.verdicts",
    "read_graph": "graphs.files",
    "layout": "graphs.layouts",
    "order": "graphs.orderings",
    "bridge_cluster_graph": "graphs.stretching",
    "Study": "experiments.studies",
    "Experiment": "experiments.studies",
    "Condition": "experiments.studies",
    "agreement": "experiments.verb",
    "audit": "pipeline.audit",
    "catalogue": "pipeline.catalogue",
    "clusters": "cluster_maps.verb",
    "compare": "pipeline.compare",
    "evaluate": "pipeline.evaluate",
    "export": "pipeline.export",
    "generate": "pipeline.generate",
    "load_model": "pipeline.load_model",
    "report": "pipeline.report",
    "reproduce": "reproduction.experiments",
    "show": "pipeline.show",
    "train": "pipeline.train",
    "verify": "pipeline.verify",
    "publish": "pipeline.publish",
    "publish_suite": "pipeline.publish",
    "metric_path": "evaluate_metrics",
    "submit": "leaderboard.submitting",
    "check_leaderboard": "leaderboard.checking",
    "build_leaderboard": "leaderboard.site",
    "rerun_entry": "leaderboard.rerunning",
    "freeze_suite": "leaderboard.freezing",
}
__all__ = list(_HOMES)
_HOMES |= {name: name for name in ("sets", "study", "tracks")}

if TYPE_CHECKING:
    from vizbench.cluster_maps.verb import clusters as clusters
    from vizbench.core.errors import VizbenchError as VizbenchError
    from vizbench.core.instances import Graph as Graph
    from vizbench.core.instances import Grid as Grid
    from vizbench.core.labels import Labels as Labels
    from vizbench.core.observer import Trials as Trials
    from vizbench.core.observer import observer as observer
    from vizbench.core.task import Task as Task
    from vizbench.core.technique import technique as technique
    from vizbench.evaluate_metrics import metric_path as metric_path
    from vizbench.experiments.studies import Condition as Condition
    from vizbench.experiments.studies import Experiment as Experiment
    from vizbench.experiments.studies import Study as Study
    from vizbench.experiments.verb import agreement as agreement
    from vizbench.graphs.files import read_graph as read_graph
    from vizbench.graphs.layouts import layout as layout
    from vizbench.graphs.orderings import order as order
    from vizbench.graphs.stretching import bridge_cluster_graph as bridge_cluster_graph
    from vizbench.leaderboard.checking import check_leaderboard as check_leaderboard
    from vizbench.leaderboard.freezing import freeze_suite as freeze_suite
    from vizbench.leaderboard.rerunning import rerun_entry as rerun_entry
    from vizbench.leaderboard.site import build_leaderboard as build_leaderboard
    from vizbench.leaderboard.submitting import submit as submit
    from vizbench.pipeline.audit import audit as audit
    from vizbench.pipeline.catalogue import catalogue as catalogue
    from vizbench.pipeline.compare import compare as compare
    from vizbench.pipeline.evaluate import evaluate as evaluate
    from vizbench.pipeline.export import export as export
    from vizbench.pipeline.generate import generate as generate
    from vizbench.pipeline.load_model import load_model as load_model
    from vizbench.pipeline.publish import publish as publish
    from vizbench.pipeline.publish import publish_suite as publish_suite
    from vizbench.pipeline.report import report as report
    from vizbench.pipeline.show import show as show
    from vizbench.pipeline.train import train as train
    from vizbench.pipeline.verify import verify as verify
    from vizbench.reproduction.experiments import reproduce as reproduce
    from vizbench.store.comparison import Comparison as Comparison
    from vizbench.store.run import Run as Run
    from vizbench.store.verdicts import Verdict as Verdict
else:
    __getattr__, __dir__ = lazy_exports(__name__, _HOMES)
