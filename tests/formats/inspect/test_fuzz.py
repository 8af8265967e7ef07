import random

import pytest

from tests.formats.inspect.fuzz import fuzz_values, fuzz_zips


@pytest.mark.parametrize("fuzz", [fuzz_zips, fuzz_values])
def test_random_damage(tmp_path, fuzz):
    verdicts = fuzz(random.Random(0), tmp_path / "run.eval", 300)
    assert verdicts["verified"] and len(verdicts) > 3
