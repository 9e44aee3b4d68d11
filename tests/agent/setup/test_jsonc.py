"""Editing a settings file that has comments."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from loredb_agent.setup import jsonc

SETTINGS = """// My servers
{
    "servers": {
        "docs": {"url": "https://docs.example/*,]"} // the wiki
    },
    /* Leave this on. */
    "list": [1, 2,],
}
"""

values = st.recursive(
    st.none() | st.booleans() | st.integers(0, 2) | st.text('a"/*,]}\\', max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner),
    max_leaves=8,
)
objects = st.dictionaries(st.sampled_from("abc"), values)


def test_an_entry_is_added_in_the_files_own_style_and_removed_without_a_trace():
    document = jsonc.loads(SETTINGS)
    document["servers"]["ours"] = {"command": "x"}
    added = jsonc.updated(SETTINGS, document)
    entry = '}, // the wiki\n        "ours": {\n            "command": "x"\n        }\n    },'
    assert added == SETTINGS.replace("} // the wiki\n    },", entry)
    assert jsonc.updated(added, jsonc.loads(SETTINGS)) == SETTINGS


@given(objects, objects, st.sampled_from([None, 2, "\t"]), st.randoms())
def test_any_change_keeps_every_comment(old, new, indent, random):
    lines = json.dumps(old, indent=indent).split("\n")
    comments = [random.choice(['// "{},', "/* {}, ] */"]).format(n) for n in range(len(lines))]
    text = "".join(f"{line} {comment}\n" for line, comment in zip(lines, comments, strict=True))
    updated = jsonc.updated(text, new)
    assert jsonc.loads(updated) == new
    assert sorted(jsonc.comments_in(updated)) == sorted(comments)


@pytest.mark.parametrize("text", ['{"a": 1', '{"a": 1 "b": 2}', "{'a': 1}"])
def test_what_is_not_json_is_refused(text):
    with pytest.raises(ValueError, match="line 1"):
        jsonc.loads(text)
