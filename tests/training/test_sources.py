import zipfile

import pytest
from conftest import get_error_message
from hypothesis import given
from hypothesis import strategies as st

from calli_model import CalliError
from training.data.sources import parse_file_label, read_source

TABLE = "file_name,char,script,style\na.png,永,楷书,某人\nb.GIF,和,楷书,某人\n"


@pytest.fixture
def directory(tmp_path):
    (tmp_path / "a.png").touch()
    (tmp_path / "b.GIF").touch()
    return tmp_path


def read_labels(source):
    return [(sample.member, sample.char, sample.script, sample.style) for sample in read_source(source)[0]]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize(
    "table",
    [
        TABLE,
        TABLE.replace("\n", "\r\n"),
        TABLE.replace(",", ";").replace("\n", "\n;;;\n\n"),
        TABLE.replace(",", "\t"),
        TABLE.replace("file_name,char", "File Name, CHAR ").replace("a.png", "A.PNG"),
        "My samples, 2027\n\n" + TABLE,
        "sep=;\n" + TABLE.replace(",", ";"),
        TABLE.replace("a.png,永", '".\\a.png"," 永 "'),
    ],
)
def test_table_variants_give_the_same_labels(directory, table, encoding):
    (directory / "Metadata.CSV").write_bytes(table.encode(encoding))
    assert read_labels(directory) == [("a.png", "永", "楷书", "某人"), ("b.GIF", "和", "楷书", "某人")]


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (b"file_name,char\n\xff\x80\xff\xff", "UTF-8"),
        (b"a.png,x\n", "header"),
        (b"file_name,char\n../a.png,x\n", "../a.png"),
        (b"file_name,char,char\n", "same name"),
    ],
)
def test_an_invalid_table_is_rejected_with_its_cause(directory, table, cause):
    (directory / "metadata.csv").write_bytes(table)
    assert cause in get_error_message(read_source, directory)


@given(st.text(',;"\n\r\0 永/', max_size=30))
def test_any_table_is_read_or_rejected(tmp_path_factory, body):
    directory = tmp_path_factory.getbasetemp() / "tables"
    directory.mkdir(exist_ok=True)
    (directory / "a.png").touch()
    (directory / "metadata.csv").write_bytes(f"file_name,char\na.png,{body}".encode())
    try:
        assert {member for member, *_ in read_labels(directory)} == {"a.png"}
    except CalliError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize(
    "stem", ["永", "永 (2)", "永 - 副本", "永的副本", "永 拷贝 2", "颜真卿_永", "003_永", "永2", "第3张_永", "永 copy"]
)
def test_a_file_name_gives_its_character(stem):
    assert parse_file_label(stem) == "永"


@pytest.mark.parametrize(
    "stem", ["1", "图1", "图 (3)", "图1 - 副本", "第1张", "第12页", "微信图片_20240101", "无标题", "IMG_1", "永_和"]
)
def test_a_serial_number_or_generic_name_gives_no_label(stem):
    assert parse_file_label(stem) == ""


@pytest.mark.parametrize(
    "stem",
    ["图（1）", "图#1", "1图", "第 1 页", "第1行第2列", "第1组_3", "书法_图1", "兰亭序-页3", "2024年", "某某 1 号"],
)
def test_the_noun_of_a_serial_number_or_date_is_no_label(stem):
    assert parse_file_label(stem) == ""


def test_paths_in_a_mac_zip_give_labels_and_other_files_are_named(tmp_path):
    names = ["set/10_永.png", "set/9_和.JPG", "__MACOSX/set/._永.png", "set/a.psd", "顏真卿 多寶塔碑 楷書/東/1.GIF"]
    with zipfile.ZipFile(path := tmp_path / "set.zip", "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    assert [label[1:] for label in read_labels(path)] == [("和", "", ""), ("永", "", ""), ("東", "楷書", "顏真卿")]
    assert read_source(path)[1] == ["Left out, as not images: set.zip/set/a.psd."]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_zip_names_without_the_utf8_flag_are_decoded(tmp_path, encoding):
    name = "我的字/運.png".encode(encoding)
    with zipfile.ZipFile(path := tmp_path / "set.zip", "w") as archive:
        archive.writestr("X" * len(name), b"")
    path.write_bytes(path.read_bytes().replace(b"X" * len(name), name))
    assert read_labels(path) == [("我的字/運.png", "運", "", "")]
