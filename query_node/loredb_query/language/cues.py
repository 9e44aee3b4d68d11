"""Words that cast doubt on whether one statement replaces or repeats another."""

import re


def _cue(words: str, others: str = "") -> re.Pattern[str]:
    """Match any of `words` as a whole word, or any of `others` wherever it stands."""
    pattern = rf"\b(?:{words})\b"
    if others:
        pattern += f"|{others}"
    return re.compile(pattern, re.IGNORECASE)


ADDS = _cue(
    r"also|(?<!, )too(?=[.,;]|$)|as well|additionally|in addition|besides|alongside|still|except"
    r"|both|another"
    "|auch|zusätzlich|aussi|également|también|además",
    "也|还|另外",
)
ENDS = _cue(
    r"no (?:longer|more)|any ?(?:more|longer)|used to|previously|formerly|earlier|old|obsolete"
    r"|outdated"
    r"|going forward|from (?:now|here|today)|as of|these days|nowadays|again|back to|correction"
    r"|actually|wrong"
    r"|in favou?r of|in place of|g[ai]ve\w* (?:up|way)|done away|got rid|handed|t[oa]k\w+ over"
    r"|took over"
    r"|is (?:out|gone|over|history|dead)|turned off|scrap\w*|ditch\w*|forget|disregard|ignore"
    r"|abandon\w*"
    r"|retired|cancel+ed|lifted|ended|stopped|revert\w*|deprecat\w+|supersed\w+|sunset\w*|decommission\w*"
    r"|revoked|removed|discontinued|uninstalled|done with|as before|after all|of the past"
    r"|nicht mehr|statt|ab sofort|ne \w+ plus|désormais|au lieu|remplac\w+|ya no|en lugar"
    r"|reemplaz\w+",
    "→|->|不再|改|换",
)
MOVES = _cue(
    r"(?:switch|mov|migrat|replac|renam|upgrad|downgrad|bump|dropp|chang|rais|lower|doubl|halv|swapp|remov"
    r"|shorten|extend|increas|reduc|port|pass)(?:ed|ing)|cut|drop|stop|instead|rather than"
    r"|rewr\w+|was|were"
    r"|from \S+(?: \S+){0,3} to"
)
DENIES = _cue(
    "not|no|never|cannot|without|stop|avoid|disabled|off|optional|forbidden|banned|nicht|keine?n?|pas",
    "n['’]t\\b|不",
)
UNDECIDED = _cue(
    r"if|when|unless|once|might|may|maybe|could|would|will|should we|consider\w*|plan\w*"
    r"|propos\w+|tried"
    r"|try|rejected|against|except|some|partly|temporar\w+|for now|new|but|still|"
    r"(?:is|are|be|gets?) \w+ed from|(?:move|push|cut|change|extend|rename)s? .* from|"
    r"(?:not|never|\w+n['’]t) (?:\w+ )?(?:drop|replac|switch|mov|migrat|chang|ditch|renam|swap)\w*",
    r"\?",
)
SEVERAL = _cue("and|or|but|und|et|y", r";|[.!] +\w")
COMPARES = _cue("prefer\\w*|than|versus|vs|better|worse|slower|faster")
