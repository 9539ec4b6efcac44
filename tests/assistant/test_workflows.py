import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import agenticvision as agv
from agenticvision.cli import main


def plan_of(action, where=None, **params):
    return agv.Plan(steps=[agv.PlanStep(action=action, params=params, where=where)])


def test_gates_set_the_exit_code(dataset, capsys):
    plan = plan_of("restore", agv.Scope(kinds=["noise"]))
    agv.save_workflow(plan, "lenient", [{"figure": "degraded_share", "at_most": 0.4}])
    agv.save_workflow(plan, "strict", [{"figure": "degraded_share", "at_most": 0.1}])
    assert [main(["run_workflow", dataset.name, each]) for each in ("lenient", "strict")] == [0, 2]
    assert "FAILED: degraded_share is 0.3333; wanted at most 0.1." in capsys.readouterr().out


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
def test_a_bad_workflow_runs_nothing(dataset, tmp_path, text, cause):
    (path := tmp_path / "bad.yaml").write_text(text.replace("%s", str(path)))
    with pytest.raises(agv.AgenticVisionError, match=cause):
        agv.run_workflow(dataset, path)
    assert not agv.versions(dataset)


def test_a_key_that_is_left_empty_counts_as_absent(dataset, tmp_path):
    (path := tmp_path / "w.yaml").write_text("description:\nsteps:\n  - action: describe\ngates:\n")
    assert len(agv.run_workflow(dataset, path).results) == 1
