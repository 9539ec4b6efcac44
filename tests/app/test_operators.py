import fiftyone as fo
import fiftyone.operators as foo
import pytest
import yaml
from fiftyone.operators.delegated import DelegatedOperationService

import agenticvision as agv
from agenticvision.curation.catalogue import STEPS
from agenticvision.panels import charts
from agenticvision.plugin import OPERATORS

pytestmark = pytest.mark.usefixtures("plugin")


def execute(operator, samples, params=None, **context):
    subject = {"dataset" if isinstance(samples, fo.Dataset) else "view": samples}
    uri = f"@agenticvision/plugin/{operator}"
    return foo.execute_operator(uri, subject | context, params=params or {}).result


def test_the_manifest_lists_everything_and_publishes_no_source(plugin):
    manifest = yaml.safe_load((plugin / "fiftyone.yml").read_text())
    registered = {operator().config.name for operator in OPERATORS}
    assert {*manifest["operators"], *manifest["panels"]} == registered | {
        "agv_search",
        "agv_upload",
    }
    assert manifest["version"] == agv.__version__
    assert {step.name for step in STEPS} <= set(agv.__all__)
    assert (plugin / manifest["js_bundle"]).exists()
    assert [path.name for path in plugin.rglob("*.py")] == ["__init__.py"]


@pytest.mark.parametrize(
    "step", [step for step in STEPS if step.in_app], ids=lambda step: step.name
)
def test_every_parameter_is_on_the_form(step, dataset):
    context = foo.ExecutionContext({"dataset_name": dataset.name})
    form = foo.get_operator(f"@agenticvision/plugin/{step.name}").resolve_input(context).to_json()
    assert {parameter.name for parameter in step.parameters} <= form["type"]["properties"].keys()


def test_the_app_cannot_add_code_as_a_tool():
    assert not foo.operator_exists("@agenticvision/plugin/add_tool")


def test_the_selection_the_view_or_the_dataset(dataset):
    def tag(target):
        params = {"view_target": target, "kinds": ["haze"]}
        return execute("tag_degradations", dataset.limit(2), params, selected=[dataset.first().id])

    targets = ["SELECTED_SAMPLES", "CURRENT_VIEW", "DATASET"]
    assert [(r["processed"], r["unchanged"]) for r in map(tag, targets)] == [(1, 0), (1, 1), (1, 2)]


def test_ingest_takes_the_folder_pickers_value(name, folder):
    dataset = fo.Dataset(name)
    assert execute("ingest", dataset, {"source": {"absolute_path": str(folder)}})["processed"] == 3


def test_a_delegated_run_records_its_progress_and_result(dataset):
    execute("score_quality", dataset, request_delegation=True)
    assert not dataset.has_field("quality_score")
    service = DelegatedOperationService()
    service.execute_queued_operations(dataset_name=dataset.name, monitor=False)
    (job,) = service.list_operations(dataset_name=dataset.name)
    assert job.result.result["processed"] == 3
    assert job.status.progress == 1


def test_the_charts_count_every_sample_once(dataset):
    assert charts.severity_traces(dataset) == []
    dataset.set_values("severity_haze", [0, 3, 3])
    assert {t["name"]: t["y"] for t in charts.severity_traces(dataset) if any(t["y"])} == {
        "very low": [1],
        "high": [2],
    }
    for values in ([1.0, 50.0, 100.0], [0.0, 0.0, 0.0], [7.0, None, 7.0]):
        dataset.set_values("quality_score", values)
        (trace,) = charts.histogram_traces(dataset, "quality_score")
        assert sum(trace["y"]) == sum(value is not None for value in values)
