import pytest

from tests.formats.inspect.logs import as_eval, as_json, check_file
from tests.io.conftest import serve

__all__ = ["serve"]


@pytest.fixture
def check_bytes(tmp_path):
    def check_bytes(content, name="run.eval", **options):
        (tmp_path / name).write_bytes(content)
        return check_file(tmp_path / name, **options)

    return check_bytes


@pytest.fixture(params=["eval", "json"])
def check(request, check_bytes):
    """Check a log in each container."""
    encode = as_eval if request.param == "eval" else as_json
    return lambda log, **options: check_bytes(encode(log), f"run.{request.param}", **options)
