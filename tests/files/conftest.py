from contextlib import closing

import pytest

from tests.support.files import Site


@pytest.fixture
def site():
    with closing(Site()) as serving:
        yield serving
