"""Every public name. `import agenticvision as agv` serves them from here."""

from agenticvision.core.errors import AgenticVisionError, WeightsUnavailableError
from agenticvision.curation.evaluation import Evaluation
from agenticvision.curation.ingestion.report import IngestPreview, IngestReport
from agenticvision.curation.reports import Report, Skipped
from agenticvision.curation.restoration.report import RestorationReport
from agenticvision.curation.runs import Run, runs
from agenticvision.curation.search.queries import Hit
from agenticvision.curation.steps.auto_label import auto_label
from agenticvision.curation.steps.evaluate import evaluate
from agenticvision.curation.steps.explore import Exploration, explore
from agenticvision.curation.steps.export import ExportReport, export
from agenticvision.curation.steps.fid import Distance, fid
from agenticvision.curation.steps.find_duplicates import DuplicatesReport, find_duplicates
from agenticvision.curation.steps.ingest import ingest, preview_ingest
from agenticvision.curation.steps.prepare import prepare
from agenticvision.curation.steps.restore import restore
from agenticvision.curation.steps.score_quality import score_quality
from agenticvision.curation.steps.search import build_index, search, search_all
from agenticvision.curation.steps.tag_degradations import tag_degradations
from agenticvision.curation.steps.tools import ToolRecord, add_tool, remove_tool, tools
from agenticvision.curation.steps.versioning import checkout, commit, diff, versions
from agenticvision.curation.versions import Diff, Version
from agenticvision.vision.kinds import KINDS, Severity

__all__ = [
    "KINDS",
    "AgenticVisionError",
    "Diff",
    "Distance",
    "DuplicatesReport",
    "Evaluation",
    "Exploration",
    "ExportReport",
    "Hit",
    "IngestPreview",
    "IngestReport",
    "Report",
    "RestorationReport",
    "Run",
    "Severity",
    "Skipped",
    "ToolRecord",
    "Version",
    "WeightsUnavailableError",
    "add_tool",
    "auto_label",
    "build_index",
    "checkout",
    "commit",
    "diff",
    "evaluate",
    "explore",
    "export",
    "fid",
    "find_duplicates",
    "ingest",
    "prepare",
    "preview_ingest",
    "remove_tool",
    "restore",
    "runs",
    "score_quality",
    "search",
    "search_all",
    "tag_degradations",
    "tools",
    "versions",
]
