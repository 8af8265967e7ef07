import pytest

from tests.formats.lm_eval.runs import verdict_on


@pytest.fixture
def verdict(tmp_path):
    """Write a `Run`, and verify it."""
    return lambda run, **options: verdict_on(run.write(tmp_path), **options)
