import pytest
from conftest import get_error_message

from calli_model.batch.lists import BatchRow, parse_list, read_list


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_text_file_as_windows_saves_it(tmp_path, encoding, newline):
    (path := tmp_path / "names.TXT").write_bytes(newline.join(["张三", "", "\u3000李四 ", ""]).encode(encoding))
    assert read_list(path) == ([BatchRow(1, "张三"), BatchRow(3, "李四")], [])


@pytest.mark.parametrize(
    "table",
    [
        "text,seal\n张三,清风\n李四,",
        "印章;姓 名\n清风;张三\n;\n;李四\n",
        '"Name"\t"SEAL"\n"张三"\t"清风"\n"李四"',
        "嘉宾名单,,\n,,\n序号,姓名,印章\n1,张三,清风\n序号,姓名,印章\n2,李四,,\n",
        "sep=;\ntext;seal\n张三;清风\n李四",
        "姓名，印章\n张三，清风\n李四",
    ],
)
def test_tables_as_spreadsheets_save_them(table):
    assert [(row.text, row.seal) for row in parse_list(table, True)[0]] == [("张三", "清风"), ("李四", "")]


def test_line_numbers_count_the_lines_of_a_quoted_cell():
    rows, _ = parse_list('text\n"春风,\n化雨"\n福', True)
    assert rows == [BatchRow(2, "春风,\n化雨"), BatchRow(4, "福")]


def test_whatever_is_left_out_is_reported():
    rows, warnings = parse_list("名单\n桌号,客人\n1,张三", text_column="客人")
    assert rows == [BatchRow(3, "张三")]
    assert "line 2" in warnings[0] and "桌号" in warnings[1]


def test_a_single_column_needs_no_header():
    assert [row.text for row in parse_list("张三,\n春风，化雨,\n", True)[0]] == ["张三", "春风，化雨"]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("1,张三\n2,李四", "Line 1"),
        ("张三\n李四,3", "Line 2"),
        ("text,seal\n张三,清风\n春风,化雨,清风", "Line 3"),
        ('text\n张三\n"李四\n王五', "Line 3"),
        ("text,Text\n张三,李四", "Line 1"),
        ("text\n\n", "not 0"),
    ],
)
def test_an_ambiguous_table_is_refused(table, cause):
    assert cause in get_error_message(parse_list, table, True)
