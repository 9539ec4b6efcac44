"""What an MCP server returns and remembers, and the progress that ours reports."""

import subprocess
import sys
from itertools import pairwise

import anyio
import psutil
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcp import Client, types

import agenticvision as agv
from agenticvision.assistant.mcp.server import Offer, RisingProgress, server_of
from agenticvision.assistant.mcp.sessions import close_sessions
from agenticvision.engine.progress import check_cancelled, progress_bar, report_status
from support.processes import CHECKOUT, free_port, wait_for_port

TIDES = [sys.executable, str(CHECKOUT / "tests" / "support" / "tide_server.py")]


def note_reading():
    return agv.call_tool("tides", "note_reading", {"metres": 2})


def process_id():
    return int(agv.call_tool("tides", "process_id"))


@pytest.mark.slow
def test_a_programs_session_lasts_and_is_renewed_when_it_dies(name, tmp_path, monkeypatch):
    monkeypatch.setenv("TIDE_KEY", "s3cret")
    agv.add_mcp_server("tides", " ".join(TIDES), ["TIDE_KEY"])
    assert [note_reading(), note_reading()] == ["1", "2"]
    assert agv.call_tool("tides", "almanac").splitlines() == [
        '{"spring_tide": 7.5, "by": "$TIDE_KEY"}',
        "Next year: tides://2030",
        "tides://table:",
        "High water 06:12",
        "tides://chart:",
        "[image/png]",
    ]

    marks = tmp_path / "marks"
    with pytest.raises(agv.AgenticVisionError, match="it said: The gauge has drowned"):
        agv.call_tool("tides", "crash", {"marks": str(marks)})
    assert marks.read_text() == "x"
    assert note_reading() == "1"

    process = process_id()
    agv.remove_mcp_server("tides")
    assert not psutil.pid_exists(process)


@pytest.mark.slow
def test_a_server_that_was_restarted_between_calls_is_reached_again(name):
    port = free_port()
    for is_new in (True, False):
        with subprocess.Popen([*TIDES, str(port)]) as server:
            try:
                wait_for_port(port, server)
                if is_new:
                    agv.add_mcp_server("tides", f"http://127.0.0.1:{port}/mcp")
                assert process_id() == server.pid
            finally:
                server.kill()
    close_sessions()


@pytest.mark.slow
def test_a_program_that_ends_leaves_no_server_behind(name):
    script = (
        "import sys, agenticvision as agv;"
        "agv.add_mcp_server('tides', sys.argv[1]);"
        "print(agv.call_tool('tides', 'process_id'))"
    )
    command = [sys.executable, "-c", script, " ".join(TIDES)]
    done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=300)
    assert "Traceback" not in done.stderr
    assert not psutil.pid_exists(int(done.stdout))


@given(st.lists(st.tuples(st.sampled_from([0, 0.25, 0.5, 1]), st.sampled_from("ab"))))
def test_progress_rises_and_stays_within_its_total(updates):
    progress = RisingProgress()
    sent = [(progress.done, progress.total) for update in updates if progress.advance(*update)]
    assert all(0 <= done <= total for done, total in sent)
    assert all(before[0] < after[0] for before, after in pairwise(sent))


def test_a_client_hears_of_each_stage_with_rising_progress():
    def work(_):
        for stage in ("Rating", "Restoring"):
            report_status("Waiting")
            with progress_bar(stage, 1) as advance:
                check_cancelled()
                advance()

    heard = []

    async def listen(done, _total, text):
        heard.append((done, text.partition(",")[0]))

    async def call():
        offer = Offer(types.Tool(name="work", input_schema={"type": "object"}), work)
        async with Client(server_of(lambda: [offer])) as client:
            await client.call_tool("work", progress_callback=listen)

    anyio.run(call)
    assert [text for _, text in heard][-3:] == ["Waiting", "Restoring: 0 of 1", "Restoring: 1 of 1"]
    assert all(before[0] < after[0] for before, after in pairwise(heard))
