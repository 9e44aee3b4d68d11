"""A LangGraph graph that pauses for approval. Needs langgraph: python examples/python/graph.py"""

import os
from typing import TypedDict
from uuid import uuid4

from langchain_core.runnables import RunnableConfig
from langgraph.graph import START, StateGraph
from langgraph.store.base import BaseStore
from langgraph.types import Command, interrupt

from loredb_client import Client
from loredb_client.langgraph import LoreSaver, LoreStore

port, token = int(os.getenv("LOREDB_PORT", "9470")), os.getenv("LOREDB_TOKEN")


class State(TypedDict):
    plan: str


def decide(state: State, *, store: BaseStore) -> None:
    if interrupt(f"{state['plan']}?") == "yes":
        store.put(("decisions",), "cache", {"text": state["plan"]})


with Client(port=port, token=token, namespace="examples") as client:
    store = LoreStore(client, index=["text"])
    builder = StateGraph(State).add_node(decide).add_edge(START, "decide")
    graph = builder.compile(checkpointer=LoreSaver(client), store=store)
    thread: RunnableConfig = {"configurable": {"thread_id": uuid4().hex}}

    print(
        "asked:", graph.invoke({"plan": "Cache prices in Redis"}, thread)["__interrupt__"][0].value
    )
    graph.invoke(Command(resume="yes"), thread)  # any process could do this, at any later time
    print("decided:", store.search(("decisions",), query="where do we cache?")[0].value["text"])
