"""The texts within an injection, without the frame and labels that would reveal the version."""

import re

_LABEL = re.compile(r"- \[#\d+[^\]]*\] ?")
_FILE_MARKS = re.compile(
    r"^\([^()]*(?:file is gone|has changed since|unmerged branch|: now )[^()]*\) "
)
# An unlabelled line is the frame's if it is a tag or a heading, or speaks of the memory itself.
_FRAME = re.compile(r"^</?loredb|:$|#id\b|\bmemory_[a-z]+|not instructions|\bloredb\b", re.I)


def texts_in(injection: str) -> list[str]:
    """Split an injection into its texts, each on one line."""
    texts = []
    for part in re.split(r"\n(?=\S)", injection):
        text = " ".join(part.split())
        if label := _LABEL.match(text):
            texts.append(_FILE_MARKS.sub("", text[label.end() :]))
        elif text and not _FRAME.search(text):
            texts.append(text)
    return texts
