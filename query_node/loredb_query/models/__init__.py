"""The models that the node calls: embedders, local and remote, the reranker and the LLM."""

import os

# These libraries report to their makers unless told not to before they start. They are imported
# only inside this package, so this comes first, whichever program uses it.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
os.environ["HF_XET_TELEMETRY_ENABLED"] = "0"
