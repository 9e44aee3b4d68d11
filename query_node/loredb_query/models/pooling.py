"""One vector from a vector for each token, as a sentence-transformers model's settings ask."""

from collections.abc import Callable
from typing import Any

import numpy as np

from loredb.model.vectors import Floats

SETTINGS = "1_Pooling/config.json"


def _weighted_mean(tokens: Floats) -> Any:
    return np.average(tokens, axis=0, weights=np.arange(1, len(tokens) + 1))


_MODES: dict[str, Callable[[Floats], Any]] = {
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "mean": lambda tokens: tokens.mean(axis=0),
    "mean_sqrt_len_tokens": lambda tokens: tokens.sum(axis=0) / np.sqrt(len(tokens)),
    "weightedmean": _weighted_mean,
    "lasttoken": lambda tokens: tokens[-1],
}
# The older form of the settings has a switch for each mode.
_SWITCHES = {
    "pooling_mode_cls_token": "cls",
    "pooling_mode_max_tokens": "max",
    "pooling_mode_mean_tokens": "mean",
    "pooling_mode_mean_sqrt_len_tokens": "mean_sqrt_len_tokens",
    "pooling_mode_weightedmean_tokens": "weightedmean",
    "pooling_mode_lasttoken": "lasttoken",
}
# Release 0.1.0 named a space by whether it pooled on CLS, and stored vectors carry that name.
# To change one would embed everything again.
_STORED_NAMES = {"mean": "False", "cls": "True"}


class Pooling:
    """The way in which one model pools its tokens."""

    def __init__(self, settings: object, has_prefix: bool) -> None:
        """Read the settings, and raise ValueError for any that cannot be obeyed."""
        if not isinstance(settings, dict):
            raise ValueError("it must hold a JSON object")
        self._modes = _modes_in(settings)
        if unknown := [mode for mode in self._modes if mode not in _MODES]:
            raise ValueError(f"the pooling {unknown[0]} is not one of {', '.join(_MODES)}")
        if has_prefix and settings.get("include_prompt") is False:
            raise ValueError("include_prompt: false cannot be obeyed for a model with a prefix")

    @property
    def fingerprint(self) -> str:
        """Its name in the id of stored vectors."""
        name = "+".join(self._modes)
        return _STORED_NAMES.get(name, name)

    def __call__(self, tokens: Floats) -> Floats:
        """Pool the tokens. Several modes give their vectors end to end."""
        return np.concatenate([_MODES[mode](tokens) for mode in self._modes], dtype=np.float32)


def _modes_in(settings: dict[str, Any]) -> list[str]:
    """List the modes that the settings ask for, in either of their forms."""
    if named := settings.get("pooling_mode"):
        return list(map(str, named)) if isinstance(named, list) else [str(named)]
    switched_on = (name for name, on in settings.items() if on and name.startswith("pooling_mode_"))
    return sorted(_SWITCHES.get(name, name) for name in switched_on) or ["mean"]
