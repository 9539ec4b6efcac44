"""The steps that the App and the command line offer, in the order in which they are shown."""

from typing import Any

from agenticvision.curation.augmentation.augment import augment
from agenticvision.curation.augmentation.transform import transform
from agenticvision.curation.cleaning.find_duplicates import find_duplicates
from agenticvision.curation.cleaning.remove import remove_broken, remove_duplicates
from agenticvision.curation.collect.collect import collect, find_datasets
from agenticvision.curation.detectors.evaluate import evaluate
from agenticvision.curation.detectors.train import models, train
from agenticvision.curation.export.export import export
from agenticvision.curation.ingest.ingest import ingest, preview_ingest
from agenticvision.curation.labels.accept_labels import accept_labels
from agenticvision.curation.labels.auto_label import auto_label
from agenticvision.curation.labels.find_label_issues import find_label_issues
from agenticvision.curation.labels.standardize_labels import standardize_labels
from agenticvision.curation.ontology.steps import define_class, ontology, remove_class
from agenticvision.curation.prepare import prepare
from agenticvision.curation.projects.maintenance import back_up, clean_up, restore_backup
from agenticvision.curation.projects.projects import (
    add_to_project,
    create_project,
    delete_project,
    edit_project,
    projects,
)
from agenticvision.curation.quality.fid import fid
from agenticvision.curation.quality.score_quality import score_quality
from agenticvision.curation.quality.tag_degradations import tag_degradations
from agenticvision.curation.reporting.describe import describe
from agenticvision.curation.reporting.report import report
from agenticvision.curation.restoration.explore import explore
from agenticvision.curation.restoration.restore import restore
from agenticvision.curation.restoration.review_restoration import review_restoration
from agenticvision.curation.restoration.tools import add_tool, remove_tool, tools
from agenticvision.curation.sampling.select import select
from agenticvision.curation.sampling.split import split
from agenticvision.curation.search.search import build_index, search, search_all
from agenticvision.curation.versioning import checkout, commit, diff, versions
from agenticvision.engine.step import Step

STEPS: tuple[Step[..., Any], ...] = (
    ingest,
    preview_ingest,
    find_datasets,
    collect,
    describe,
    prepare,
    score_quality,
    tag_degradations,
    find_duplicates,
    remove_duplicates,
    remove_broken,
    fid,
    restore,
    review_restoration,
    evaluate,
    explore,
    tools,
    add_tool,
    remove_tool,
    auto_label,
    accept_labels,
    standardize_labels,
    ontology,
    define_class,
    remove_class,
    find_label_issues,
    select,
    split,
    transform,
    augment,
    train,
    models,
    build_index,
    search,
    search_all,
    export,
    report,
    commit,
    versions,
    diff,
    checkout,
    projects,
    create_project,
    edit_project,
    add_to_project,
    delete_project,
    back_up,
    restore_backup,
    clean_up,
)
