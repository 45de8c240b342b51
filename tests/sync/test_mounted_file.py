"""The todo file is a mount point of its own, as in a container."""

import errno
import os
import resource
from pathlib import Path

import pytest

from mdbridge import file
from mdbridge.errors import FileError
from tests.sync.steps import append


@pytest.fixture(autouse=True)
def no_exchange(monkeypatch):
    """A mount point cannot be exchanged with another file either."""
    monkeypatch.setattr("mdbridge.exchange.exchange", lambda *_: False)


@pytest.fixture(params=[errno.EBUSY, errno.EXDEV], ids=errno.errorcode.get)
def mounted(request, monkeypatch):
    """Mounting takes privileges, so the rename fails as it would."""

    def refuse(*_):
        raise OSError(request.param, os.strerror(request.param))

    monkeypatch.setattr(Path, "replace", refuse)


@pytest.fixture
def path(tmp_path):
    (tmp_path / "TODO.md").write_text("- [ ] Buy milk\n")
    return tmp_path / "TODO.md"


@pytest.mark.usefixtures("mounted")
@pytest.mark.parametrize("text", ["- [ ] Go\n", "- [x] Buy milk\n", "- [ ] Buy milk and crème\n"])
def test_it_is_written_in_place(path, text):
    snapshot = file.read(path)

    written = file.replace(path, snapshot, text)

    assert (file.read(path), written.inode) == ((text, written), snapshot.stamp.inode)
    assert list(path.parent.iterdir()) == [path]


def test_a_save_after_the_rename_has_failed_is_kept(path, monkeypatch):
    def save_and_refuse(*_):
        append(path, "- [ ] Mine\n")
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))

    monkeypatch.setattr(Path, "replace", save_and_refuse)

    assert file.replace(path, file.read(path), "- [x] Buy milk\n") is None
    assert path.read_text() == "- [ ] Buy milk\n- [ ] Mine\n"


def test_a_mount_that_is_full_leaves_it_whole(path, monkeypatch):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_and_refuse(*_):
        resource.setrlimit(resource.RLIMIT_FSIZE, (20, limits[1]))
        raise OSError(errno.EBUSY, os.strerror(errno.EBUSY))

    monkeypatch.setattr(Path, "replace", fill_and_refuse)
    try:
        with pytest.raises(FileError, match="is as it was"):
            file.replace(path, file.read(path), "- [x] Buy a good deal more milk\n")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert path.read_text() == "- [ ] Buy milk\n"
