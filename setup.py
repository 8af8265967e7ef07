"""The one part of the build that pyproject.toml cannot state, because it depends on the Python."""

import sysconfig

from setuptools import setup

# Free-threaded Python has no stable ABI. There the C does not compile, and the portable scanner is used.
has_stable_abi = not sysconfig.get_config_var("Py_GIL_DISABLED")
setup(options={"bdist_wheel": {"py_limited_api": "cp310"}} if has_stable_abi else {})
