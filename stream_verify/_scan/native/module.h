/* What the files that speak to Python share. They use the stable ABI only. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "buffer.h"

INTERNAL extern PyType_Spec scanner_spec, column_spec, dictionary_spec;
INTERNAL extern PyTypeObject *column_type;

INTERNAL PyObject *summarize_numbers(PyObject *module, PyObject *column);
INTERNAL PyObject *unquote_strings(PyObject *module, PyObject *column);

/* The last step of each type's deallocation */
INTERNAL void free_object(PyObject *object);
