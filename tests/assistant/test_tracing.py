"""No conversation goes to LangSmith, however tracing was switched on."""

import langsmith
import pytest
from langsmith.utils import get_env_var, tracing_is_enabled

import agenticvision as agv
from agenticvision.assistant.execution.context import PlanContext
from agenticvision.core.telemetry import switch_off


@pytest.mark.parametrize("prefix", ["LANGCHAIN", "LANGSMITH"])
@pytest.mark.parametrize("switch", ["TRACING", "TRACING_V2"])
def test_no_variable_overrides_our_switch(monkeypatch, prefix, switch):
    monkeypatch.setenv(f"{prefix}_{switch}", "true")
    switch_off()
    get_env_var.cache_clear()
    assert not tracing_is_enabled()


@pytest.mark.slow
def test_a_program_that_traces_itself_does_not_trace_us(dataset, monkeypatch):
    traced = []
    carry_out = PlanContext.carry_out

    def watched(*arguments):
        traced.append(tracing_is_enabled())
        return carry_out(*arguments)

    monkeypatch.setattr(PlanContext, "carry_out", watched)
    with langsmith.tracing_context(enabled="local"):
        agv.run(agv.Plan(steps=[agv.PlanStep(action="describe")]), dataset)
    assert traced == [False]
