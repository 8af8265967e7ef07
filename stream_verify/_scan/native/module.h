/* What the files that speak to Python share. They use the stable ABI only. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "buffer.h"

INTERNAL extern PyType_Spec scanner_spec, column_spec, dictionary_spec;
INTERNAL extern PyTypeObject *column_type;

INTERNAL PyObject *digest_cells(PyObject *module, PyObject *columns);
INTERNAL PyObject *hash_indented(PyObject *module, PyObject *arguments);
INTERNAL PyObject *summarize_numbers(PyObject *module, PyObject *column);
INTERNAL PyObject *unquote_strings(PyObject *module, PyObject *column);

#define EXACT_DIGITS 15 /* An integer of so many is exact as a double, and so is that power of ten. */

/* The number that starts at `*p`, which then moves past it. The same value as Python's `float` gives. */
INTERNAL double read_number(const char **p);

/* The last step of each type's deallocation */
INTERNAL void free_object(PyObject *object);
