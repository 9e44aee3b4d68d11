import asyncio
import operator
import random
from typing import Annotated, TypedDict

import pytest
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.base import empty_checkpoint
from langgraph.checkpoint.conformance import checkpointer_test, validate
from langgraph.graph import START, StateGraph
from langgraph.types import Command, Send, interrupt

from loredb_client import Client, LoreError
from loredb_client.langgraph import LoreSaver, LoreStore


def thread(name):
    return {"configurable": {"thread_id": name}}


class Trail(TypedDict):
    trail: Annotated[list, operator.add]


def test_it_passes_langgraphs_conformance_suite_in_full(client):
    @checkpointer_test(name="LoreSaver")
    async def saver():
        yield LoreSaver(client)

    results = asyncio.run(validate(saver)).results
    assert [failure for result in results.values() for failure in result.failures] == []
    assert [result.tests_passed > 0 for result in results.values()] == [True] * 8


def test_an_interrupted_graph_resumes_after_the_server_is_killed(launch):
    server, ran = launch(), []

    def draft(state, *, store):
        ran.append("draft")
        store.put(("drafts",), "plan", {"text": "ship it"})
        return {"trail": ["drafted"]}

    def lint(state):
        ran.append("lint")
        return {"trail": ["linted"]}

    def review(state, *, store):
        return {"trail": [interrupt("approve?"), store.get(("drafts",), "plan").value["text"]]}

    def graph(client):
        inner = StateGraph(Trail).add_node(review).add_edge(START, "review").compile()
        builder = StateGraph(Trail).add_node(draft).add_node(lint).add_node("review", inner)
        builder.add_edge(START, "draft").add_edge("draft", "lint").add_edge("draft", "review")
        return builder.compile(checkpointer=LoreSaver(client), store=LoreStore(client))

    with Client(port=server.port, namespace="graphs") as client:
        assert (
            graph(client).invoke({"trail": []}, thread(7))["__interrupt__"][0].value == "approve?"
        )
    server.kill()
    server.start()
    with Client(port=server.port, namespace="graphs") as client:
        done = asyncio.run(graph(client).ainvoke(Command(resume="yes"), thread(7)))
    assert done["trail"] == ["drafted", "linted", "drafted", "yes", "ship it"]
    assert ran == ["draft", "lint"]  # what lint had written beside the interrupt was kept


def test_a_failed_node_is_recorded_and_run_again(client):
    outcomes = iter([None, "mended"])

    def flaky(state):
        if not (outcome := next(outcomes)):
            raise OSError("disk full")
        return {"trail": [outcome]}

    builder = StateGraph(Trail).add_node(flaky).add_edge(START, "flaky")
    graph = builder.compile(checkpointer=LoreSaver(client))
    with pytest.raises(OSError):
        graph.invoke({"trail": []}, thread("t"))
    assert "disk full" in str(graph.get_state(thread("t")).tasks[0].error)
    assert graph.invoke(None, thread("t")) == {"trail": ["mended"]}


def test_a_fork_of_the_past_leaves_the_first_branch_as_it_was(client):
    builder = StateGraph(Trail).add_node("echo", lambda task: {"trail": [task]})
    builder.add_conditional_edges(START, lambda state: [Send("echo", n) for n in range(3)])
    graph = builder.compile(checkpointer=LoreSaver(client))
    graph.invoke({"trail": []}, thread("t"))
    last, earlier, _ = graph.get_state_history(thread("t"))
    graph.update_state(earlier.config, {"trail": ["fork"]}, as_node="echo")
    assert graph.get_state(thread("t")).values == {"trail": ["fork"]}
    assert graph.get_state(last.config).values == {"trail": [0, 1, 2]}


def test_pruning_keeps_what_a_delta_channel_is_rebuilt_from(client):
    def extend(trail, writes):
        return [*trail, *(item for write in writes for item in write)]

    class Deltas(TypedDict):
        trail: Annotated[list, DeltaChannel(extend, snapshot_frequency=5)]

    builder = StateGraph(Deltas).add_node("note", lambda state: {"trail": [len(state["trail"])]})
    graph = builder.add_edge(START, "note").compile(checkpointer=(saver := LoreSaver(client)))
    for turn in range(1, 8):
        graph.invoke({"trail": [2 * turn - 2]}, thread("t"))
        saver.prune(["t"])
        assert graph.get_state(thread("t")).values == {"trail": list(range(2 * turn))}
    assert 1 < len(list(saver.list(thread("t")))) < 10


def test_large_checkpoints_are_split_and_those_too_large_are_refused(client):
    saver, noise = LoreSaver(client), random.Random(0).randbytes

    def put(name, value):
        checkpoint = empty_checkpoint() | {"channel_values": {"file": value}}
        return saver.put(thread(name), checkpoint, {"note": "x" * 100_000}, {})

    saver.put_writes(put("a/é", file := noise(2_000_000)), [("file", file)] * 2, "task")
    saver.copy_thread("a/é", "a")
    saver.delete_thread("a/é")
    saved = saver.get_tuple(thread("a"))
    assert saved.checkpoint["channel_values"] == {"file": file}
    assert saved.pending_writes == [("task", "file", file)] * 2
    assert len(saved.metadata["note"]) == 100_000
    with pytest.raises(LoreError, match=r"^checkpoint: is \d+ bytes when compressed"):
        put("a", noise(23 * 2**20))
    with pytest.raises(LoreError, match=r"^thread_id: .* 984 bytes"):
        put("t" * 1000, 1)
    assert [each.config for each in saver.list(None)] == [saved.config]
