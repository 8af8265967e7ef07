/* A column of whole numbers. portable/table.py says in Python what each operation does. */
#pragma once

#include "module.h"

typedef struct {
    PyObject_HEAD
    Buffer buffer; /* of uint32_t */
} Column;

HOT uint32_t *values_of(const Column *column)
{
    return (uint32_t *)column->buffer.data;
}

HOT size_t length_of(const Column *column)
{
    return column->buffer.length / sizeof(uint32_t);
}

/* A new column of zeros, or NULL with an exception set. */
INTERNAL Column *column_of_zeros(size_t length);

/* `object` as a column, or NULL with an exception set. */
INTERNAL Column *as_column(PyObject *object);
