"""No message shows a traceback, a pattern, raw data or a validator's wording."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest

import agenticvision as agv
from agenticvision import cli
from agenticvision.assistant.catalogue import STEPS
from agenticvision.core.problems import problem_in, schema_problem_in
from agenticvision.core.settings import settings
from agenticvision.server.catalogue import STEPS as TEAM_STEPS
from agenticvision.storage.projects import current_project

RAW = re.compile(
    r"should|Field required|Extra inputs|[Vv]alue error|valid (int|str|dict|list|number|bool)"
    r"|instance of|pydantic|match pattern|Traceback|Expecting|EOF|<|is not valid|\bNone\b"
    r"|[\[\]{}^$]|\\[wSd]|\n"
)
BAD_VALUES = [
    None, "", " ", "two words!", "x" * 3000, "a=b", -1, 0, 0.5, 10**12, float("nan"), True,
    [], [None], [[1]], ["a=-1"], [{"a": 1}], {"a": {"b": [1]}}, {"haze": 9}, {1: 2}, object(),
]  # fmt: skip
BY_NAME = {step.name: step for step in (*STEPS, *TEAM_STEPS)}


def refusal(step, **arguments):
    try:
        BY_NAME[step].check(arguments, partly=True)
    except agv.AgenticVisionError as error:
        return str(error)
    return None


def test_every_parameter_refuses_bad_values_in_plain_words():
    checked = 0
    for step in BY_NAME.values():
        for parameter in step.parameters:
            messages = [refusal(step.name, **{parameter.name: value}) for value in BAD_VALUES]
            for message in filter(None, messages):
                assert parameter.name in message and not RAW.search(message), message[:300]
                checked += 1
    assert checked > 1000


@pytest.mark.parametrize(
    ("step", "arguments", "ending"),
    [
        ("restore", {"max_bytes": 5}, "cannot take max_bytes=5: it must be at least 1,000."),
        ("restore", {"accept": "low"}, "cannot take accept='low': it must be a whole number."),
        (
            "tag_degradations",
            {"thresholds": ["haze=9"]},
            "haze in thresholds must be less than 4, not '9'.",
        ),
        ("tag", {"tags": ["a", " "]}, "entry 2 in tags must not be empty."),
        (
            "auto_label",
            {"model": []},
            "be text, a path, a whole number or a trained model, not a list.",
        ),
        ("allow", {"who": "Ann Lee"}, "must be one word of up to 200 characters, with no spaces."),
    ],
)
def test_a_refusal_says_what_is_needed(step, arguments, ending):
    assert refusal(step, **arguments).endswith(ending)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("steps:\n  - action: [", "at or before line 2; check the indentation"),
        ("- a", "it must be names with values, not a list"),
        ("stepz: []", "stepz is not a known name"),
        ("steps: [{}]", "action in entry 1 in steps is missing"),
        ("gates: [{figure: leaks, at_most: few}]", "at_most in entry 1 in gates must be a number"),
        ("gates: [{figure: leek, at_most: 0}]", "must be samples, problems, "),
        ("gates: [{figure: leaks}]", "entry 1 in gates: a gate needs at_least or at_most"),
    ],
)
def test_a_workflow_file(tmp_path, text, problem):
    (path := tmp_path / "a.yaml").write_text(text)
    with pytest.raises(agv.InvalidInputError, match=problem) as raised:
        agv.Workflow.read(path)
    assert not RAW.search(str(raised.value))


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b'{"classes":\n[,]}', "at or before line 2; check the commas"),
        (
            b'{"classes": [{"name": "a", "aliases": "b"}]}',
            "aliases in entry 1 in classes must be a list",
        ),
        ("{\n货船".encode("gbk"), "line 2 is in a local encoding"),
    ],
)
def test_an_ontology_file(tmp_path, monkeypatch, content, problem):
    monkeypatch.setenv("AGV_HOME", str(tmp_path))
    current_project().ontology.write_bytes(content)
    with pytest.raises(agv.StorageError, match=problem):
        agv.ontology()


@pytest.mark.parametrize("parse", [json.loads, ElementTree.fromstring])
def test_a_file_of_labels_that_does_not_parse(parse):
    with pytest.raises((ValueError, SyntaxError)) as raised:
        parse("\n\n?")
    assert problem_in(raised.value).startswith("there is a mistake at or before line 3")


def test_a_setting(monkeypatch):
    monkeypatch.setenv("AGV_LLM_TIMEOUT", "soon")
    with pytest.raises(agv.InvalidInputError, match="AGV_LLM_TIMEOUT must be a number, not 'soon'"):
        settings()


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({}, "port is missing"),
        ({"port": 1}, "port must be text, not 1"),
        ({"port": "a1"}, "port is not in the form that is needed"),
        ({"port": "a", "days": 9}, "days must be at most 7, not 9"),
        ({"port": "a", "day": 1}, "day is not a known name"),
    ],
)
def test_the_arguments_of_an_mcp_tool(arguments, problem):
    properties = {"port": {"type": "string", "pattern": "^[a-z]+$"}, "days": {"maximum": 7}}
    schema = {"properties": properties, "required": ["port"], "additionalProperties": False}
    with pytest.raises(jsonschema.ValidationError) as raised:
        jsonschema.validate(arguments, schema)
    assert schema_problem_in(raised.value) == problem


def test_a_command_keeps_a_traceback_in_a_log(monkeypatch, tmp_path, capsys):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    monkeypatch.setattr(cli, "load_handler", lambda name: lambda options: {}["secret_key"])
    assert cli.main(["doctor"]) == 1

    printed = capsys.readouterr().err
    assert "Something went wrong" in printed and "secret_key" not in printed
    log = Path(re.search(r"\S+\.log", printed)[0]).read_text()
    assert "Traceback" in log and "secret_key" in log


def test_a_command_refuses_a_word_for_a_number(capsys):
    with pytest.raises(SystemExit):
        cli.main(["restore", "harbour", "--accept", "low"])
    assert "--accept: must be a whole number, not 'low'" in capsys.readouterr().err
