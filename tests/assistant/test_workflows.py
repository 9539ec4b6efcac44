import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pymongo.collection import Collection

import agenticvision as agv
from agenticvision.cli import main
from agenticvision.engine.effects import Effect
from support.toy_sets import toy_set


def plan_of(action, where=None, **params):
    return agv.Plan(steps=[agv.PlanStep(action=action, params=params, where=where)])


@pytest.mark.slow
def test_gates_set_the_exit_code(dataset, capsys):
    plan = plan_of("restore", agv.Scope(kinds=["noise"]))
    agv.save_workflow(plan, "lenient", [{"figure": "degraded_share", "at_most": 0.4}])
    agv.save_workflow(plan, "strict", [{"figure": "degraded_share", "at_most": 0.1}])
    assert [main(["run_workflow", dataset.name, each]) for each in ("lenient", "strict")] == [0, 2]
    assert "FAILED: degraded_share is 0.3333; wanted at most 0.1." in capsys.readouterr().out


@pytest.mark.slow
@settings(max_examples=20, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(max_size=12) | st.sampled_from(["no", "1e3", "2024-01-01", "null"]))
def test_any_text_survives_the_file(tmp_path, text):
    path = agv.save_workflow(plan := plan_of("commit", message=text), tmp_path / "a.yaml")
    assert agv.Workflow.read(path).steps == plan.steps
    path.unlink()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "steps: [{action: commit, params: {message: a}}, {action: restor}]",
            "did you mean restore",
        ),
        ("steps: [{action: add_tool}]", "Unknown step"),
        ("steps: [{action: restore, parms: {}}]", "parms"),
        ("gates: [{figure: leaks}]", "at_least or at_most"),
        ("gates: [{figure: leaks, at_most: 0}]\ngates: []", "line 2 repeats gates"),
        ("description: 2024-13-01", "Cannot read"),
        ("steps: [{action: remove_broken, where: {found: true}}]", "No search came before"),
        ("steps: [{action: commit, params: {message: a}, where: {clean: true}}]", "be limited"),
        ("format: 99\nnovelty: 1", "upgrade"),
        ("steps: !!python/object/apply:os.system [true]", "Cannot read"),
        ("steps: [{action: run_workflow, params: {workflow: %s}}]", "calls itself"),
    ],
)
@pytest.mark.slow
def test_a_bad_workflow_runs_nothing(dataset, tmp_path, text, cause):
    (path := tmp_path / "bad.yaml").write_text(text.replace("%s", str(path)))
    with pytest.raises(agv.AgenticVisionError, match=cause):
        agv.run_workflow(dataset, path)
    assert not agv.versions(dataset)


def test_a_key_that_is_left_empty_counts_as_absent(dataset, tmp_path):
    (path := tmp_path / "w.yaml").write_text("description:\nsteps:\n  - action: describe\ngates:\n")
    assert len(agv.run_workflow(dataset, path).results) == 1


def test_gates_count_exactly_when_the_databases_estimate_is_zero(name, tmp_path, monkeypatch):
    toys = toy_set(name, tmp_path, [(None, "red"), (None, "red", "blue")])
    gates = [{"figure": "samples", "at_most": 1}, {"figure": "rarest_class", "at_most": 0}]
    agv.save_workflow(plan_of("describe"), "small", gates)
    monkeypatch.setattr(Collection, "estimated_document_count", lambda *_, **__: 0)
    assert len(toys) == 0  # As it is after mongod has crashed.

    report = agv.run_workflow(toys, "small")

    assert [(gate.value, gate.passed) for gate in report.gates] == [(2, False), (1, False)]
    assert (report.processed, report.passed) == (2, False)


def test_a_workflow_has_the_effects_of_its_steps(name):
    agv.save_workflow(plan_of("describe"), "look")
    agv.save_workflow(plan_of("collect", query="boats"), "download")
    agv.save_workflow(plan_of("run_workflow", workflow="download"), "outer")
    agv.save_workflow(plan_of("run_workflow", workflow="circle"), "circle")

    def reaches_outside(workflow):
        return Effect.USES_NETWORK in agv.run_workflow.effects_of({"workflow": workflow})

    assert not reaches_outside("look")
    assert all(map(reaches_outside, ["download", "outer", "circle", "missing"]))


@pytest.mark.slow
def test_a_workflow_names_the_version_from_before_its_first_change(name, tmp_path):
    toys = toy_set(name, tmp_path, [(None, "red", "blue")])
    steps = [
        agv.PlanStep(action="standardize_labels", params={"mapping": {"red": "pink"}}),
        agv.PlanStep(action="standardize_labels", params={"mapping": {"blue": "navy"}}),
    ]
    agv.save_workflow(agv.Plan(steps=steps), "both")

    agv.checkout(toys, agv.run_workflow(toys, "both").saved_version)

    assert toys.distinct("ground_truth.detections.label") == ["blue", "red"]
