import errno
import os
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from threading import Barrier

import pytest

from calli_model.errors import CalliError
from calli_model.serialization.atomic_write import (
    check_outputs_are_distinct,
    check_outputs_are_not_inputs,
    reserve_unused_path,
    write_atomically,
)

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs symbolic links and POSIX permissions")


def test_failed_write_keeps_the_previous_file(tmp_path):
    path = tmp_path / "a.png"
    path.write_text("old")
    with pytest.raises(CalliError, match="No space"), write_atomically(path) as temporary_path:
        temporary_path.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.png": "old"}


def test_overlapping_writes_do_not_mix(tmp_path):
    path = tmp_path / "a.png"
    with write_atomically(path) as first_path:
        first_path.write_text("first")
        with write_atomically(path) as second_path:
            second_path.write_text("second")
        assert path.read_text() == "second"
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"a.png": "first"}


@posix_only
def test_longest_name_is_written_and_a_longer_one_is_refused_at_once(tmp_path):
    path = tmp_path / f"{'a' * 251}.png"
    with write_atomically(path) as temporary_path:
        temporary_path.write_text("new")
    assert path.read_text() == "new"
    with pytest.raises(CalliError, match="Cannot write"), write_atomically(path.with_stem("a" * 252)):
        pytest.fail("The block must not run.")


@posix_only
def test_write_follows_a_link_and_keeps_permissions(tmp_path):
    target, link = tmp_path / "target.png", tmp_path / "link.png"
    target.touch(0o600)
    link.symlink_to(target)
    with write_atomically(link) as temporary_path:
        temporary_path.write_text("new")
    assert (link.is_symlink(), target.read_text(), target.stat().st_mode & 0o777) == (True, "new", 0o600)


def test_directory_is_not_replaced(tmp_path):
    with pytest.raises(CalliError, match="not a regular file"), write_atomically(tmp_path):
        pytest.fail("The block must not run.")


def test_concurrent_reservations_get_different_paths(tmp_path):
    barrier = Barrier(8, timeout=60)

    def write_output(index):
        barrier.wait()
        with reserve_unused_path(tmp_path / f"{number}.png" for number in count()) as path:
            barrier.wait()
            with write_atomically(path) as temporary_path:
                temporary_path.write_text(str(index))

    with ThreadPoolExecutor(8) as executor:
        list(executor.map(write_output, range(8)))
    assert sorted(file.read_text() for file in tmp_path.iterdir()) == list("01234567")


def test_reservation_is_released_after_an_error(tmp_path):
    with pytest.raises(KeyboardInterrupt), reserve_unused_path([tmp_path / "a.png"]):
        raise KeyboardInterrupt
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["a.png", "A.PNG", "sub/../a.png", "a.png/b.png"])
def test_outputs_that_collide_are_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    check_outputs_are_distinct([tmp_path / "a.png", Path("b.png"), Path("sub/a.png")])
    with pytest.raises(CalliError, match="Two outputs"):
        check_outputs_are_distinct([tmp_path / "a.png", Path(name)])


@posix_only
@pytest.mark.parametrize("create_link", [Path.symlink_to, Path.hardlink_to])
def test_links_are_the_same_file(tmp_path, create_link):
    path, link = tmp_path / "a.png", tmp_path / "b.png"
    path.touch()
    create_link(link, path)
    check_outputs_are_not_inputs([path, tmp_path / "missing"], [tmp_path / "new.png"])
    with pytest.raises(CalliError, match="also an input"):
        check_outputs_are_not_inputs([path], [link])
    with pytest.raises(CalliError, match="Two outputs"):
        check_outputs_are_distinct([path, link])
