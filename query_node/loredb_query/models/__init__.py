"""The models behind `recall`: embedders, local and remote, and the reranker."""
