from itertools import count

import pytest

from large_fixtures.harbor_jobs import write_job


@pytest.fixture
def save(tmp_path):
    folders = (tmp_path / f"job-{number}" for number in count())
    return lambda files: write_job(files.items(), next(folders))
