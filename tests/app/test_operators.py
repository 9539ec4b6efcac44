import itertools
import threading
import time

import fiftyone as fo
import fiftyone.operators as foo
import pytest
import yaml
from fiftyone.operators.delegated import DelegatedOperationService

import agenticvision as agv
from agenticvision.assistant.catalogue import STEPS
from agenticvision.curation.ingest import preview
from agenticvision.operators import ingest_preview
from agenticvision.plugin import OPERATORS
from support.clips import write_clip

pytestmark = pytest.mark.usefixtures("plugin")


def execute(operator, samples, params=None, **context):
    subject = {"dataset" if isinstance(samples, fo.Dataset) else "view": samples}
    uri = f"@agenticvision/plugin/{operator}"
    return foo.execute_operator(uri, subject | context, params=params or {}).result


def test_the_manifest_lists_everything_and_publishes_no_source(plugin):
    manifest = yaml.safe_load((plugin / "fiftyone.yml").read_text())
    registered = {operator().config.name for operator in OPERATORS}
    assert {*manifest["operators"]} == registered | {"go_home", "list_steps", "watch_job"}
    bundle = (plugin / manifest["js_bundle"]).read_text()
    assert all(f'["{name.removeprefix("agv_")}", ' in bundle for name in manifest["panels"])
    assert manifest["version"] == agv.__version__
    assert {step.name for step in STEPS} <= set(agv.__all__)
    assert [path.name for path in plugin.rglob("*.py")] == ["__init__.py"]


@pytest.mark.parametrize(
    "step", [step for step in STEPS if step.in_app], ids=lambda step: step.name
)
@pytest.mark.slow
def test_every_parameter_is_on_the_form(step, dataset):
    context = foo.ExecutionContext({"dataset_name": dataset.name})
    form = foo.get_operator(f"@agenticvision/plugin/{step.name}").resolve_input(context).to_json()
    assert {parameter.name for parameter in step.parameters} <= form["type"]["properties"].keys()


def test_the_app_cannot_add_code_as_a_tool():
    assert not foo.operator_exists("@agenticvision/plugin/add_tool")


@pytest.mark.slow
def test_the_selection_the_view_or_the_dataset(dataset):
    def tag(target):
        params = {"view_target": target, "kinds": ["haze"]}
        return execute("tag_degradations", dataset.limit(2), params, selected=[dataset.first().id])

    targets = ["SELECTED_SAMPLES", "CURRENT_VIEW", "DATASET"]
    assert [(r["processed"], r["unchanged"]) for r in map(tag, targets)] == [(1, 0), (1, 1), (1, 2)]


def test_ingest_takes_the_folder_pickers_value(name, folder):
    dataset = fo.Dataset(name)
    assert execute("ingest", dataset, {"source": {"absolute_path": str(folder)}})["processed"] == 3


def ingest_form(dataset, source, **params):
    params["source"] = {"absolute_path": str(source)}
    context = foo.ExecutionContext({"dataset_name": dataset.name, "params": params})
    form = foo.get_operator("@agenticvision/plugin/ingest").resolve_input(context)
    return form.to_json()["type"]["properties"]


@pytest.mark.slow
def test_the_count_of_frames_does_not_wait_for_their_pictures(dataset, tmp_path, monkeypatch):
    shown, shrink = threading.Event(), preview.shrink_to
    monkeypatch.setattr(preview, "shrink_to", lambda *given: shown.wait(60) and shrink(*given))
    form = ingest_form(dataset, clip := write_clip(tmp_path / "a.mp4"), fps=2)
    shown.set()
    assert "10 frames" in form["preview"]["view"]["label"]
    assert len(ingest_form(dataset, clip, fps=2)["pictures0"]["type"]["properties"]) == 4


@pytest.mark.slow
def test_a_path_that_was_typed_past_is_no_longer_searched(dataset, folder, monkeypatch):
    stopped, walk = threading.Event(), ingest_preview.os.walk

    def vast():
        try:
            yield from map(time.sleep, itertools.repeat(0.01, 6000))
        finally:
            stopped.set()

    monkeypatch.setattr(
        "os.walk", lambda top, **k: vast() if top == folder.parent else walk(top, **k)
    )
    assert "Still counting" in ingest_form(dataset, folder.parent)["preview"]["view"]["label"]
    assert "3 images" in ingest_form(dataset, folder)["preview"]["view"]["label"]
    assert stopped.wait(10)


@pytest.mark.slow
def test_a_delegated_run_records_its_progress_and_result(dataset):
    execute("score_quality", dataset, request_delegation=True)
    assert not dataset.has_field("quality_score")
    service = DelegatedOperationService()
    service.execute_queued_operations(dataset_name=dataset.name, monitor=False)
    (job,) = service.list_operations(dataset_name=dataset.name)
    assert job.result.result["processed"] == 3
    assert job.status.progress == 1
