from itertools import count

import pytest

from large_fixtures.harbor_jobs import write_job
from stream_verify import verify


@pytest.fixture
def save(tmp_path):
    folders = (tmp_path / f"job-{number}" for number in count())
    return lambda files: write_job(files.items(), next(folders))


@pytest.fixture
def check(save):
    def check(files, **options):
        result = verify(save(files), **options)
        assert "INTERNAL_ERROR" not in [finding.code for finding in result.findings], result.findings
        return result

    return check
