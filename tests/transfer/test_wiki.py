"""Imported documents as the wiki shows them."""

from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from loredb_transfer.documents.places import places_for
from tests.transfer.running import commit, counts


def entries(client, path):
    (name,) = [
        each["name"] for each in client.call("wiki_page")["documents"] if each["title"] == path
    ]
    page = client.call("wiki_page", document=name)
    found = page["entries"]
    while page["next_offset"]:
        page = client.call("wiki_page", document=name, offset=page["next_offset"])
        found += page["entries"]
    return found


def text_of(node):
    return node["text"] + "".join(map(text_of, node["children"]))


def guide(*titles):
    return {"guide.md": "".join(f"# {title}\n\nAbout {title}.\n\n" for title in titles)}


def test_sections_keep_their_order_through_edits_that_change_few(run, client, repo):
    steps = [("ABCD", {"added": 4}), ("AXBCD", {"added": 1}), ("DAXBC", {"changed": 1})]
    steps += [("DAXC", {"retired": 1}), ("DAXC", {})]
    for step, (titles, expected) in enumerate(steps):
        commit(repo, guide(*titles) | {"step.py": str(step)})
        done = counts(run("import", repo / "guide.md"))
        done.pop("unchanged", None)
        assert done == expected
        assert [each["headings"] for each in entries(client, "guide.md")] == [[t] for t in titles]


def test_a_long_section_is_whole_with_its_blocks_apart(run, client, repo):
    code = "\n".join(f"step_{number}()  # a line of code" for number in range(120))
    rows = "| a row of a long table |\n" * 100
    body = f"One.\n\nTwo.\n\n| a |\n|---|\n{rows}\nThree.\n\n- item\n\nFour.\n\n```\n{code}\n```\n"
    links = "See [the index](../README.md#top), [code](../main.py) and [us](https://shop.test)."
    filler = "".join(f"## Part {number}\n\nText.\n\n" for number in range(48))
    commit(repo, {"docs/a.md": f"{links}\n\n{filler}## Long\n\n{body}", "README.md": "# Shop"})
    run("import", repo)
    top, *parts, long = entries(client, "docs/a.md")
    assert len(parts) == 48 and len(long["records"]) > 2
    assert [each["tag"] for each in long["body"]] == ["p", "p", "table", "p", "ul", "p", "pre"]
    assert text_of(long["body"][-1]) == code

    readme, _ = client.call("wiki_page")["documents"]
    found = [each for each in top["body"][0]["children"] if each["tag"] == "a"]
    assert [each.get("document") or each["href"] for each in found] == [
        readme["name"],
        "https://shop.test",
    ]
    assert [(each["headings"], each["body"]) for each in entries(client, "README.md")] == [
        (["Shop"], [])
    ]


@given(st.lists(st.none() | st.floats(allow_nan=False, allow_infinity=False), max_size=12))
def test_places_rise_whatever_they_were_and_then_stay(earlier):
    places = places_for(earlier)
    assert len(places) == len(earlier)
    assert all(low < high for low, high in pairwise(places))
    assert places_for(places) == places
