import os
import subprocess
import sys

import anyio
import jsonschema
import pytest
from mcp import Client, StdioServerParameters

import agenticvision as agv
from agenticvision.assistant.actions import actions
from agenticvision.assistant.mcp_tools import list_offers
from agenticvision.storage.projects import current_project
from support.processes import AGV, CHECKOUT, free_port, wait_for_port

pytestmark = pytest.mark.slow

TIDES = [sys.executable, str(CHECKOUT / "tests" / "support" / "tide_server.py")]


def test_the_steps_and_workflows_are_served(dataset):
    agv.save_workflow(agv.Plan(steps=[agv.PlanStep(action="find_duplicates")]), "weekly check")

    async def talk():
        server = StdioServerParameters(command=AGV[0], args=[*AGV[1:], "mcp"], env=dict(os.environ))
        async with Client(server) as client:
            names = {tool.name for tool in (await client.list_tools()).tools}
            calls = [
                ("tag_degradations", {"kinds": ["haze"]}),
                ("workflow_weekly_check", {}),
                ("restore", {"kinds": ["hase"]}),
            ]
            return names, [
                await client.call_tool(n, given | {"dataset": dataset.name}) for n, given in calls
            ]

    names, (tagged, checked, refused) = anyio.run(talk)
    assert {"restore", "datasets"} <= names and not {"add_tool", "add_mcp_server"} & names
    assert tagged.structured_content["processed"] == 3 and "0 duplicates" in checked.content[0].text
    assert refused.is_error and "did you mean haze" in refused.content[0].text


def test_each_schema_is_valid_and_has_every_parameter(name):
    schemas = {offer.tool.name: offer.tool.input_schema for offer in list_offers()}
    for action in actions().values():
        if action.in_app:
            jsonschema.Draft202012Validator.check_schema(schemas[action.name])
            assert schemas[action.name]["properties"].keys() >= action.model.model_fields.keys()

    restore = jsonschema.Draft202012Validator(schemas["restore"])
    assert restore.is_valid({"dataset": "harbour", "view": "Night", "kinds": ["haze"]})
    assert not restore.is_valid({"dataset": "harbour", "kinds": ["hase"]})
    assert not restore.is_valid({"kinds": ["haze"]})


def test_a_programs_tool_is_planned_approved_and_only_quoted(dataset, monkeypatch):
    monkeypatch.setenv("TIDE_KEY", "s3cret")
    agv.add_mcp_server("tides", " ".join(TIDES), ["TIDE_KEY"])
    assert agv.plan("call tide_height harbour=Hull hour=3").steps[0].params["arguments"] == {
        "harbour": "Hull",
        "hour": 3,
    }
    assert "harbour" in agv.plan("use the tide_height tool").question
    talk = agv.run("how high is the tide in Dover", dataset)
    assert "outside" in talk.pending.reason
    (task,) = talk.approve().turns[-1].tasks
    assert task.result.startswith("Dover at 12: 3 m, by $TIDE_KEY") and len(dataset) == 3
    assert not any(b"s3cret" in p.read_bytes() for p in current_project().folder.rglob("*.*"))
    agv.remove_mcp_server("tides")
    assert not agv.mcp_servers()


def test_a_slow_or_dead_server_gives_a_clear_error(name):
    with subprocess.Popen([*TIDES, str(port := free_port())]) as server:
        try:
            wait_for_port(port, server)
            agv.add_mcp_server("tides", f"http://127.0.0.1:{port}/mcp", timeout=3)
            assert agv.call_tool("tides", "tide_height", {"harbour": "Hull"}).startswith("Hull")
            with pytest.raises(agv.AgenticVisionError, match="did not answer within 3 s"):
                agv.call_tool("tides", "dawdle")
        finally:
            server.kill()
    with pytest.raises(agv.AgenticVisionError, match="The MCP server tides failed"):
        agv.call_tool("tides", "dawdle")
    for command, cause in (("no-such-program", "No such file"), ("sleep 60", "did not answer")):
        with pytest.raises(agv.AgenticVisionError, match=cause):
            agv.add_mcp_server("other", command, timeout=1)
