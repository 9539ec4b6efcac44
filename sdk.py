"""Every public name. `import agenticvision as agv` serves them from here.

`scripts/generate` imports the steps and their results, and writes `__all__`. To export any other
name, import it here and run that script.
"""

from agenticvision.assistant.conversation.conversation import Conversation, run
from agenticvision.assistant.mcp.client import (
    add_mcp_server,
    call_tool,
    mcp_servers,
    remove_mcp_server,
)
from agenticvision.assistant.mcp.connection import McpServer
from agenticvision.assistant.planning.memory import Preferences, prefer
from agenticvision.assistant.planning.planner import plan
from agenticvision.assistant.plans import Plan, PlanStep, Scope
from agenticvision.assistant.workflows.files import (
    Workflow,
    delete_workflow,
    save_workflow,
    workflows,
)
from agenticvision.assistant.workflows.run import WorkflowReport, run_workflow
from agenticvision.commands.demo import make_demo
from agenticvision.core.errors import (
    AccessError,
    AgenticVisionError,
    CancelledError,
    Cause,
    ConflictError,
    DiskFullError,
    InvalidInputError,
    NotFoundError,
    StepFailedError,
    StorageError,
    UnavailableError,
    WeightsUnavailableError,
)
from agenticvision.curation.answers.advice import advise
from agenticvision.curation.answers.answer import Answer
from agenticvision.curation.answers.changes import what_changed
from agenticvision.curation.answers.counting import count
from agenticvision.curation.answers.reasons import explain
from agenticvision.curation.augmentation.augment import AugmentReport, augment
from agenticvision.curation.augmentation.transform import TransformReport, transform
from agenticvision.curation.cameras.check_cameras import CameraReport, check_cameras
from agenticvision.curation.cameras.ignore_region import RegionReport, ignore_region
from agenticvision.curation.checking.check import CheckReport, check
from agenticvision.curation.cleaning.find_duplicates import DuplicatesReport, find_duplicates
from agenticvision.curation.cleaning.removal import Removal
from agenticvision.curation.cleaning.remove_broken import remove_broken
from agenticvision.curation.cleaning.remove_duplicates import DuplicatesRemoval, remove_duplicates
from agenticvision.curation.collect.collect import collect, find_datasets
from agenticvision.curation.collect.report import Candidates, Collection
from agenticvision.curation.collect.source import Candidate
from agenticvision.curation.detectors.evaluate import evaluate
from agenticvision.curation.detectors.metrics import Evaluation
from agenticvision.curation.detectors.train import TrainingReport, models, train
from agenticvision.curation.export.export import export
from agenticvision.curation.export.report import ExportReport
from agenticvision.curation.ingest.extract_frames import ExtractionReport, extract_frames
from agenticvision.curation.ingest.ingest import ingest, preview_ingest
from agenticvision.curation.ingest.report import IngestPreview, IngestReport
from agenticvision.curation.ingest.settle_conflicts import Settlement, settle_conflicts
from agenticvision.curation.ingest.vendor_report import (
    ClassAgreement,
    PrelabelChanges,
    VendorReport,
)
from agenticvision.curation.labels.accept_labels import AcceptanceReport, accept_labels
from agenticvision.curation.labels.auto_label import LabellingReport, auto_label
from agenticvision.curation.labels.find_label_issues import IssuesReport, find_label_issues
from agenticvision.curation.labels.issues import Issue
from agenticvision.curation.labels.segment import SegmentationReport, segment
from agenticvision.curation.labels.set_label_state import LabelStateReport, set_label_state
from agenticvision.curation.labels.standardization import Standardization
from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.ontology import ObjectClass
from agenticvision.curation.ontology.steps import define_class, ontology, remove_class
from agenticvision.curation.prepare import PreparationReport, prepare
from agenticvision.curation.projects.maintenance import (
    Backup,
    Cleaning,
    RestoredProject,
    back_up,
    clean_up,
    restore_backup,
    trust_tools,
)
from agenticvision.curation.projects.projects import (
    ProjectCard,
    add_to_project,
    create_project,
    delete_project,
    edit_project,
    projects,
)
from agenticvision.curation.quality.fid import Distance, fid
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.tag_degradations import DegradationsReport, tag_degradations
from agenticvision.curation.reporting.concerns import Concern
from agenticvision.curation.reporting.describe import Description, describe
from agenticvision.curation.reporting.report import WrittenReport, report
from agenticvision.curation.restoration.explore import Exploration, explore
from agenticvision.curation.restoration.report import RestorationReport
from agenticvision.curation.restoration.restore import restore
from agenticvision.curation.restoration.review_restoration import review_restoration
from agenticvision.curation.restoration.tools import ToolRecord, add_tool, remove_tool, tools
from agenticvision.curation.sampling.select import Selection, select
from agenticvision.curation.sampling.split import split
from agenticvision.curation.sampling.split_report import SplitReport
from agenticvision.curation.sampling.thin import Thinning, thin
from agenticvision.curation.scenes.find_scenes import ScenesReport, find_scenes
from agenticvision.curation.search.hits import Hit, Hits, hits_of
from agenticvision.curation.search.search import build_index, search, search_all
from agenticvision.curation.teaching.report import TeachingReport
from agenticvision.curation.teaching.teach import teach
from agenticvision.curation.track_review.carry_corrections import (
    CarriedCorrections,
    carry_corrections,
)
from agenticvision.curation.track_review.list_tracks import TrackList, list_tracks
from agenticvision.curation.track_review.review_tracks import TrackReview, review_tracks
from agenticvision.curation.tracking.track import TrackingReport, track
from agenticvision.curation.vendors.send_for_labelling import PackageReport, send_for_labelling
from agenticvision.curation.verbs import LabelRemoval, remove_labels, remove_samples, tag, untag
from agenticvision.curation.versioning import checkout, commit, diff, versions
from agenticvision.engine.reports import Report, Skipped
from agenticvision.server.sharing import SharedFiles, share_files
from agenticvision.server.team import User, allow, issue_token, revoke, users
from agenticvision.storage.diffs import BoxChange, BoxChanges, Diff
from agenticvision.storage.models import Model
from agenticvision.storage.projects import use_project
from agenticvision.storage.runs import Run, runs
from agenticvision.storage.version_store import Version
from agenticvision.vision.kinds import KINDS, Severity

__all__ = [
    "KINDS",
    "AcceptanceReport",
    "AccessError",
    "AgenticVisionError",
    "Answer",
    "AugmentReport",
    "Backup",
    "BoxChange",
    "BoxChanges",
    "CameraReport",
    "CancelledError",
    "Candidate",
    "Candidates",
    "CarriedCorrections",
    "Cause",
    "CheckReport",
    "ClassAgreement",
    "Cleaning",
    "Collection",
    "Concern",
    "ConflictError",
    "Conversation",
    "DegradationsReport",
    "Description",
    "Diff",
    "DiskFullError",
    "Distance",
    "DuplicatesRemoval",
    "DuplicatesReport",
    "Evaluation",
    "Exploration",
    "ExportReport",
    "ExtractionReport",
    "Hit",
    "Hits",
    "IngestPreview",
    "IngestReport",
    "InvalidInputError",
    "Issue",
    "IssuesReport",
    "LabelRemoval",
    "LabelStateReport",
    "LabellingReport",
    "McpServer",
    "Model",
    "NotFoundError",
    "ObjectClass",
    "PackageReport",
    "Plan",
    "PlanStep",
    "Preferences",
    "PrelabelChanges",
    "PreparationReport",
    "ProjectCard",
    "RegionReport",
    "Removal",
    "Report",
    "RestorationReport",
    "RestoredProject",
    "Run",
    "ScenesReport",
    "Scope",
    "SegmentationReport",
    "Selection",
    "Settlement",
    "Severity",
    "SharedFiles",
    "Skipped",
    "SplitReport",
    "Standardization",
    "StepFailedError",
    "StorageError",
    "TeachingReport",
    "Thinning",
    "ToolRecord",
    "TrackList",
    "TrackReview",
    "TrackingReport",
    "TrainingReport",
    "TransformReport",
    "UnavailableError",
    "User",
    "VendorReport",
    "Version",
    "WeightsUnavailableError",
    "Workflow",
    "WorkflowReport",
    "WrittenReport",
    "accept_labels",
    "add_mcp_server",
    "add_to_project",
    "add_tool",
    "advise",
    "allow",
    "augment",
    "auto_label",
    "back_up",
    "build_index",
    "call_tool",
    "carry_corrections",
    "check",
    "check_cameras",
    "checkout",
    "clean_up",
    "collect",
    "commit",
    "count",
    "create_project",
    "define_class",
    "delete_project",
    "delete_workflow",
    "describe",
    "diff",
    "edit_project",
    "evaluate",
    "explain",
    "explore",
    "export",
    "extract_frames",
    "fid",
    "find_datasets",
    "find_duplicates",
    "find_label_issues",
    "find_scenes",
    "hits_of",
    "ignore_region",
    "ingest",
    "issue_token",
    "list_tracks",
    "make_demo",
    "mcp_servers",
    "models",
    "ontology",
    "plan",
    "prefer",
    "prepare",
    "preview_ingest",
    "projects",
    "remove_broken",
    "remove_class",
    "remove_duplicates",
    "remove_labels",
    "remove_mcp_server",
    "remove_samples",
    "remove_tool",
    "report",
    "restore",
    "restore_backup",
    "review_restoration",
    "review_tracks",
    "revoke",
    "run",
    "run_workflow",
    "runs",
    "save_workflow",
    "score_quality",
    "search",
    "search_all",
    "segment",
    "select",
    "send_for_labelling",
    "set_label_state",
    "settle_conflicts",
    "share_files",
    "split",
    "standardize_labels",
    "tag",
    "tag_degradations",
    "teach",
    "thin",
    "tools",
    "track",
    "train",
    "transform",
    "trust_tools",
    "untag",
    "use_project",
    "users",
    "versions",
    "what_changed",
    "workflows",
]
