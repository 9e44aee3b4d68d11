"""What importance and confidence are worth.

Storage weighs candidates before it cuts a list, and the query node explains the result,
so both need the same formulas.
"""

from loredb.v1.record_pb2 import Memory

DEFAULT_IMPORTANCE = 0.5
FEEDBACK_STEP = 0.2


def importance_of(memory: Memory) -> float:
    """Give a memory's importance, or the default if its writer set none."""
    return memory.importance if memory.HasField("importance") else DEFAULT_IMPORTANCE


def importance_after(memory: Memory, helpful: bool) -> float:
    """Give the importance after feedback, which moves it a step towards 1 or towards 0."""
    target = 1.0 if helpful else 0.0
    return (1 - FEEDBACK_STEP) * importance_of(memory) + FEEDBACK_STEP * target


def search_weight(memory: Memory) -> float:
    """Give what `search` multiplies a score by. A weight of zero counts as unset, so as 1."""
    return (memory.importance * memory.confidence) or 1.0


def recall_weight(memory: Memory) -> float:
    """Give what `recall` multiplies a score by: from 0.6 to 1.4, and 1 by default.

    The bare product would let any important memory outrank the one that answers the question.
    """
    return 0.6 + 0.8 * importance_of(memory) * memory.confidence
