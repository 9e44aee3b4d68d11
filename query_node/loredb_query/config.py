"""The query node's settings."""

from dataclasses import dataclass, field

from loredb.model.limits import DEFAULT_MAX_PAYLOAD_BYTES

DEFAULT_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
NO_EMBEDDER = "none"


@dataclass(frozen=True)
class QueryConfig:
    """Each field is described by the server flag of its name."""

    max_payload: int = DEFAULT_MAX_PAYLOAD_BYTES
    query_scan_cap: int = 0
    embedder: str = DEFAULT_EMBEDDER
    embedder_url: str = ""
    embedder_key: str = field(default="", repr=False)
    embedder_question_prefix: str = ""
    embedder_text_prefix: str = ""
    reranker: str = ""
    curate_sec: int = 60
    llm: str = ""
    llm_url: str = ""
    llm_key: str = field(default="", repr=False)
    llm_daily_tokens: int = 200_000
    llm_private: bool = False

    @property
    def distils(self) -> bool:
        """Whether the server has a model that may read sessions, which are private."""
        return bool(self.llm and self.llm_private)
