"""LangGraph's store and checkpointer, on a LoreDB server.

client = Client(namespace="shop")
graph = builder.compile(checkpointer=LoreSaver(client), store=LoreStore(client))
"""

try:
    from loredb_client.langgraph.saver import LoreSaver
    from loredb_client.langgraph.store import LoreStore
except ModuleNotFoundError as error:
    if not (error.name or "").startswith(("langgraph", "langchain_core")):
        raise
    message = "loredb_client.langgraph needs the langgraph extra: install loredb[langgraph]"
    raise ModuleNotFoundError(message, name=error.name) from error

__all__ = ["LoreSaver", "LoreStore"]
