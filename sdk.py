"""Every public name. `import agenticvision as agv` serves them from here."""

from agenticvision.core.errors import AgenticVisionError, WeightsUnavailableError
from agenticvision.curation.evaluation import Evaluation
from agenticvision.curation.ingestion.report import IngestPreview, IngestReport
from agenticvision.curation.labels.issues import Issue
from agenticvision.curation.labels.ontology import ObjectClass
from agenticvision.curation.learning.models import Model
from agenticvision.curation.reports import Report, Skipped
from agenticvision.curation.restoration.report import RestorationReport
from agenticvision.curation.runs import Run, runs
from agenticvision.curation.search.queries import Hit
from agenticvision.curation.steps.accept_labels import AcceptanceReport, accept_labels
from agenticvision.curation.steps.augment import AugmentReport, augment
from agenticvision.curation.steps.auto_label import LabellingReport, auto_label
from agenticvision.curation.steps.evaluate import evaluate
from agenticvision.curation.steps.explore import Exploration, explore
from agenticvision.curation.steps.export import ExportReport, export
from agenticvision.curation.steps.fid import Distance, fid
from agenticvision.curation.steps.find_duplicates import DuplicatesReport, find_duplicates
from agenticvision.curation.steps.find_label_issues import IssuesReport, find_label_issues
from agenticvision.curation.steps.ingest import ingest, preview_ingest
from agenticvision.curation.steps.ontology import define_class, ontology, remove_class
from agenticvision.curation.steps.prepare import prepare
from agenticvision.curation.steps.restore import restore
from agenticvision.curation.steps.score_quality import score_quality
from agenticvision.curation.steps.search import build_index, search, search_all
from agenticvision.curation.steps.select import Selection, select
from agenticvision.curation.steps.split import SplitReport, split
from agenticvision.curation.steps.standardize_labels import Standardization, standardize_labels
from agenticvision.curation.steps.tag_degradations import tag_degradations
from agenticvision.curation.steps.tools import ToolRecord, add_tool, remove_tool, tools
from agenticvision.curation.steps.train import TrainingReport, models, train
from agenticvision.curation.steps.transform import transform
from agenticvision.curation.steps.versioning import checkout, commit, diff, versions
from agenticvision.curation.versions import Diff, Version
from agenticvision.vision.kinds import KINDS, Severity

__all__ = [
    "KINDS",
    "AcceptanceReport",
    "AgenticVisionError",
    "AugmentReport",
    "Diff",
    "Distance",
    "DuplicatesReport",
    "Evaluation",
    "Exploration",
    "ExportReport",
    "Hit",
    "IngestPreview",
    "IngestReport",
    "Issue",
    "IssuesReport",
    "LabellingReport",
    "Model",
    "ObjectClass",
    "Report",
    "RestorationReport",
    "Run",
    "Selection",
    "Severity",
    "Skipped",
    "SplitReport",
    "Standardization",
    "ToolRecord",
    "TrainingReport",
    "Version",
    "WeightsUnavailableError",
    "accept_labels",
    "add_tool",
    "augment",
    "auto_label",
    "build_index",
    "checkout",
    "commit",
    "define_class",
    "diff",
    "evaluate",
    "explore",
    "export",
    "fid",
    "find_duplicates",
    "find_label_issues",
    "ingest",
    "models",
    "ontology",
    "prepare",
    "preview_ingest",
    "remove_class",
    "remove_tool",
    "restore",
    "runs",
    "score_quality",
    "search",
    "search_all",
    "select",
    "split",
    "standardize_labels",
    "tag_degradations",
    "tools",
    "train",
    "transform",
    "versions",
]
