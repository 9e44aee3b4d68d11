"""What importance and confidence are worth.

Storage weighs candidates before it cuts a list, and the query node explains the result,
so both need the same formulas.
"""

from loredb.v1.record_pb2 import Memory

DEFAULT_IMPORTANCE = 0.5
FEEDBACK_STEP = 0.2


def importance_of(memory: Memory) -> float:
    return memory.importance if memory.HasField("importance") else DEFAULT_IMPORTANCE


def importance_after(memory: Memory, helpful: bool) -> float:
    return (1 - FEEDBACK_STEP) * importance_of(memory) + FEEDBACK_STEP * helpful


def search_weight(memory: Memory) -> float:
    return memory.importance * memory.confidence or 1.0


def recall_weight(memory: Memory) -> float:
    """From 0.6 to 1.4, and 1 by default.

    The bare product would let any important memory outrank the one that answers the question.
    """
    return 0.6 + 0.8 * importance_of(memory) * memory.confidence
