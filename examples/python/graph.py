"""A LangGraph graph that pauses for approval.

Install langgraph and start `loredb serve`, then run: python examples/python/graph.py
"""

import os
from typing import TypedDict
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Command, interrupt

from loredb_client import Client
from loredb_client.langgraph import LoreSaver, LoreStore

PORT = int(os.getenv("LOREDB_PORT", "9470"))
TOKEN = os.getenv("LOREDB_TOKEN")


class State(TypedDict):
    """What the graph carries, and what LoreSaver keeps while it is paused."""

    plan: str


def decide(state: State, *, store: BaseStore) -> None:
    """Ask whether to follow the plan, and store it if the answer is yes."""
    if interrupt(f"{state['plan']}?") == "yes":
        store.put(("decisions",), "cache", {"text": state["plan"]})


with Client(port=PORT, token=TOKEN, namespace="examples") as client:
    store = LoreStore(client, index=["text"])
    builder = StateGraph(State).add_node(decide).add_edge(START, "decide")
    graph = builder.compile(checkpointer=LoreSaver(client), store=store)
    thread: RunnableConfig = {"configurable": {"thread_id": uuid4().hex}}

    paused = graph.invoke({"plan": "Cache prices in Redis"}, thread)
    print("asked:", paused["__interrupt__"][0].value)

    graph.invoke(Command(resume="yes"), thread)  # any process could do this, at any later time
    found = store.search(("decisions",), query="where do we cache?")
    print("decided:", found[0].value["text"])
