import shutil

import pytest
from golden.compare import RELEASE
from golden.record import write_data


@pytest.fixture(autouse=True)
def _data(_in_an_empty_folder):
    write_data()


@pytest.fixture
def release_outputs(_in_an_empty_folder):
    """A copy of the release's run folders, in the default output folder."""
    shutil.copytree(RELEASE / "outputs", "outputs")
