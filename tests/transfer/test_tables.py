"""Importing CSV, Excel and JSON rows."""

import json
import os
from datetime import datetime

import openpyxl

from tests.transfer.running import MARCH_4, counts, current, write

CLEAN = 'text,tags,date,importance\nCafé opens early,"a,b",2026-03-04,0.5\nSecond,,2026-03-25,\n'


def test_look_alike_rows_and_odd_dates_are_not_misread(run, client, tmp_path):
    dates = "Wed 04/03/2026", "04.03.2026", "2026-03-04 02:00 GMT+2", "00:00 4-3-2026"
    rows = [f"Renewed é,{n},{date}".encode() for n, date in enumerate(dates)]
    (tmp_path / "t.csv").write_bytes(b"\n".join([b"text,customer,date", *rows, b"\xc3,,"]))
    (tmp_path / "t.json").write_text('{"text":"outer","sessionId":"s","more":[{"text":"inner"}]}')
    reply = run("import", "t.csv", "t.json", "--date-order", "dmy", "--encoding", "utf-8")
    assert reply["faults"][0].startswith("t.csv:6")
    found = [(each.data, each.occurred_at) for each in client.search()]
    assert found == [("Renewed é", MARCH_4)] * 4 + [("outer", None)]


def test_tables_as_people_save_them_are_the_same_table(run, client, tmp_path):
    european = "Our notes;;;\r\n\r\n Content ;TAGS;Created At;Importance\r\n"
    european += "Café opens early;a, b;04/03/2026;0,5\r\n;;;\r\nSecond;;25/03/2026;"
    entries = [
        {
            "Data": "Café opens early",
            "tags": ["a", "b"],
            "date": "March 4, 2026",
            "importance": "5E+01%",
        },
        {"text": "Second", "date": 1_774_396_800},
    ]
    files = {
        "a.csv": CLEAN.encode(),
        "b.CSV": CLEAN.encode("utf-8-sig"),
        "c.tsv": CLEAN.replace(",", "\t").replace("a\tb", "a;b").encode("utf-16"),
        "d.csv": european.encode("cp1252"),
        "e.json": json.dumps({"notes": entries}, indent=1).encode(),
        "f.jsonl": "\n\n".join(map(json.dumps, entries)).encode(),
    }
    for name, raw in files.items():
        (tmp_path / name).write_bytes(raw)
    assert counts(run("import", *files)) == {"added": 2, "unchanged": 10}
    first = client.search()[0]
    assert (first.data, first.tags, first.occurred_at, first.importance) == (
        "Café opens early",
        ["a", "b"],
        MARCH_4,
        0.5,
    )


def test_bad_rows_are_named_and_the_rest_go_in(run, client, tmp_path):
    rows = [
        "text,date,importance",
        "fine,2026-03-04,",
        "unclear,04/03/2026,",
        "heavy,,7",
        "a,b,c,d",
        "vague,March,",
        '"cut',
    ]
    (tmp_path / "t.csv").write_text("\n".join(rows))
    (tmp_path / "t.jsonl").write_text('{"text":"typed","type":"odd"}\n{"note":1}\n{"text":"cu')
    reply = run("import", "t.csv", "t.jsonl", "missing.md")
    faults = dict(fault.split(": ", 1) for fault in reply["faults"])
    causes = {
        "t.csv:3": "--date-order",
        "t.csv:4": "importance",
        "t.csv:5": "4 cells",
        "t.csv:6": "day, month and year",
        "t.csv:7": "cut off",
    }
    causes |= {
        "t.jsonl:1": "type",
        "t.jsonl:2": "no text",
        "t.jsonl:3": "cut off",
        "missing.md": "no such file",
    }
    assert {place: cause for place, cause in causes.items() if cause in faults[place]} == causes
    assert counts(reply) == {"added": 1, "refused": 9}
    assert run("import", "t.csv", "--date-order", "dmy")["added"] == 1
    assert [each.occurred_at for each in client.search()] == [MARCH_4] * 2


def test_no_row_is_merged_and_no_cell_is_lost(run, client, tmp_path):
    keys = "q7Xw2LpZ9aKd4RtY8mNb3VcE6sHj1UgF", "Z3kP8vQm1XcT6bNw9LdR4yHs7JfA2eGu"
    files = {
        "keys.csv": f"key,text\n{keys[0]},One\n{keys[1]},Two\nk,Before\nk,After\n",
        "labels.csv": "Text,Labels,Labels,Labels,Seen,Seen,Issue key\n"
        "Use SQS,queue,infra,,a,b,OPS-12345\n",
        "secrets.csv": "text\nThe password is Tulip-4242\nThe password is Daisy-1717\n",
        "half.json": r'[{"text":"Three"},{"text":"cut \ud83d"},{"text":"Four"}]',
    }
    write(tmp_path, files)
    reply = run("import", *files, rehearsed=True)
    assert counts(reply) == {"added": 9, "skipped": 1, "redacted": 2}
    found = current(client)
    assert (found["One"].key, found["Two"].key, found["After"].key) == (*keys, "k")
    assert found["Use SQS"].tags == ["queue", "infra"]
    assert found["Use SQS"].metadata["Seen"] == ["a", "b"]
    assert found["Use SQS"].metadata["Issue key"] == "OPS-12345"
    assert {"Three", "cut \ufffd", "Four"} <= found.keys()
    assert counts(run("import", *files))["unchanged"] == 9


def test_other_encodings_are_read_and_named(run, client, tmp_path):
    late = (
        "text\n"
        + ("Plain words only" + " " * 1000 + "\n") * 300
        + "Встреча по понедельникам утром\n"
    )
    files = {
        "a.csv": "text\nРелиз по пятницам\n".encode("cp1251"),
        "b.md": "# 部署\n\n我们每周五发布新版本。\n".encode("gbk"),
        "c.csv": "text\nCafé opens early\n".encode("cp1252"),
        "d.md": "Use ~{a~} and é in templates.".encode(),
        "e.md": b"Use ~{name}~{more~} in plain templates.",
        "late.csv": late.encode("cp1251"),
    }
    write(tmp_path, files)
    reply = run("import", *files)
    assert reply["encodings"].keys() == {"a.csv", "b.md", "c.csv", "late.csv"}
    assert set(current(client)) == {
        "Релиз по пятницам",
        "部署\n我们每周五发布新版本。",
        "Café opens early",
        "Use ~{a~} and é in templates.",
        "Use ~{name}~{more~} in plain templates.",
        "Plain words only",
        "Встреча по понедельникам утром",
    }


def test_a_wrong_guess_of_the_encoding_is_mended_by_naming_it(run, client, tmp_path):
    write(tmp_path, {"a.csv": "text\nnaïve\n".encode("cp1252")})
    run("import", "a.csv", "--encoding", "cp1251")
    assert run("import", "a.csv", "--encoding", "cp1252")["encodings"] == {"a.csv": "cp1252"}
    assert list(current(client)) == ["naïve"]
    assert "--encoding" in run("import", "a.csv", "--encoding", "utf-8")["faults"][0]
    assert "--encoding" in run("import", "a.csv", "--encoding", "base64")["error"]["message"]


def test_a_workbook_is_the_same_table_as_its_csv(run, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["About this file"])
    sheet = workbook.create_sheet("Notes")
    for row in (
        ["Our notes"],
        [],
        ["Text", "Tags", "Date", "Importance"],
        ["Café opens early", "a,b", datetime(2026, 3, 4), 0.5],
        ["Second", None, datetime(2026, 3, 25)],
        ["Bad", None, "soon"],
    ):
        sheet.append(row)
    workbook.save(tmp_path / "a.xlsx")
    write(tmp_path, {"a.csv": CLEAN, "broken.xlsx": "text\nnot a workbook"})
    reply = run("import", "a.csv", "a.xlsx", "broken.xlsx", rehearsed=True)
    assert counts(reply) == {"added": 2, "unchanged": 2, "skipped": 1, "refused": 2}
    assert [fault.split(": ")[0] for fault in reply["faults"]] == ["a.xlsx, Notes:6", "broken.xlsx"]


def test_a_stray_quote_or_a_clash_of_keys_costs_one_row(run, client, tmp_path):
    files = {"a.csv": 'key,text\n1,One\n2,"Two\n3,Three\n4,Four\n', "b.csv": "key,text\n1,Other\n"}
    write(tmp_path, files | {os.fsdecode(b"caf\xe9.md"): "Five"})
    reply = run("import", ".", rehearsed=True)
    assert [fault.split(": ")[0] for fault in reply["faults"]] == ["a.csv:3", "b.csv:2"]
    assert list(current(client)) == ["One", "Three", "Four", "Five"]
