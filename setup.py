"""The C extension, whose list of files and wheel tag pyproject.toml cannot compute."""

import sysconfig
from glob import glob

from setuptools import Extension, setup

# Free-threaded Python has no stable ABI. There the C does not compile, and the portable scanner is used.
has_stable_abi = not sysconfig.get_config_var("Py_GIL_DISABLED")
setup(
    ext_modules=[
        Extension(
            "stream_verify._scan._native",
            sources=sorted(glob("stream_verify/_scan/native/*.c")),
            depends=sorted(glob("stream_verify/_scan/native/*.h")),
            py_limited_api=True,
            optional=True,  # Where it cannot be compiled, the install goes on with the portable scanner.
        )
    ],
    options={"bdist_wheel": {"py_limited_api": "cp310"}} if has_stable_abi else {},
)
