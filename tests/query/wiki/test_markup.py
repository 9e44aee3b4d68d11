"""What Markdown becomes, and what it never does."""

import pytest

from loredb_query.language.markup import MAX_DEPTH, parse_document, parse_note


def elements(nodes):
    for node in nodes:
        if not isinstance(node, str):
            yield node
            yield from elements(node.children)


def text_of(nodes):
    return "".join(node if isinstance(node, str) else text_of(node.children) for node in nodes)


@pytest.mark.parametrize("parse", [parse_note, parse_document])
@pytest.mark.parametrize(
    "text",
    [
        "[a](javascript:alert(1))",
        "[a](JaVaScRiPt:alert(1))",
        "[a](java&#115;cript:alert(1))",
        "<javascript:alert(1)>",
        "[a](data:image/png;base64,AAAA)",
        "[a](//other.test/page)",
        "[a](ftp://other.test/file)",
        "![a](https://other.test/pixel.png)",
        '<img src="https://other.test/pixel.png"> <a href="https://other.test">a</a>',
        "<script>alert(1)</script>",
    ],
)
def test_nothing_loads_or_runs(parse, text):
    found = list(elements(parse(text)))
    assert {each.tag for each in found} <= {"p", "a"}
    assert not any(each.href or each.path for each in found)


@pytest.mark.parametrize(
    "text", ["Vec<T> &amp; <b>x</b>", "__init__.py, *.py and a*b*c", r"C:\_tmp\*", "**/*.ts"]
)
def test_a_note_that_is_not_markdown_reads_as_it_is_written(text):
    assert text_of(parse_note(text)) == text


def test_a_note_has_code_lists_and_links():
    parsed = parse_note("Run `make` **first**:\n\n3. [docs](https://docs.test/a)\n4. wait")
    assert [each.tag for each in elements(parsed)] == ["p", "code", "strong", "ol", "li", "a", "li"]
    assert parsed[1].start == 3


def test_a_document_keeps_the_text_of_its_html():
    text = "<p align=center><b>Shop</b><style>p {}</style></p>\n\nOn <sub>two</sub> cores"
    assert text_of(parse_document(text)) == "ShopOn two cores"


def test_depth_has_a_bound():
    parsed = parse_document("*a **b " * 200 + "deep" + " b** a*" * 200)
    assert len(list(elements(parsed))) <= MAX_DEPTH
    assert "deep" in text_of(parsed)
