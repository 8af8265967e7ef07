#include "column.h"

Column *column_of_zeros(size_t length)
{
    Column *column = length < UINT32_MAX ? (Column *)PyType_GenericAlloc(column_type, 0) : NULL;
    if (column != NULL && (column->buffer.data = calloc(length + 1, sizeof(uint32_t))) != NULL) {
        column->buffer.length = column->buffer.capacity = length * sizeof(uint32_t);
        return column;
    }
    Py_XDECREF((PyObject *)column);
    return (Column *)PyErr_NoMemory();
}

Column *as_column(PyObject *object)
{
    if (Py_TYPE(object) != column_type)
        return (Column *)PyErr_Format(PyExc_TypeError, "a Column is needed");
    return (Column *)object;
}

static PyObject *out_of_range(Column *unfinished)
{
    Py_XDECREF((PyObject *)unfinished);
    return PyErr_Format(PyExc_IndexError, "no such row in the column");
}

static PyObject *column_new(PyTypeObject *Py_UNUSED(type), PyObject *arguments, PyObject *Py_UNUSED(keywords))
{
    PyObject *iterable = NULL;
    if (!PyArg_ParseTuple(arguments, "|O", &iterable))
        return NULL;
    PyObject *list = iterable ? PySequence_List(iterable) : PyList_New(0);
    Column *self = list ? column_of_zeros((size_t)PyList_Size(list)) : NULL;
    for (size_t i = 0; self != NULL && i < length_of(self); i++) {
        size_t value = PyLong_AsSize_t(PyList_GetItem(list, (Py_ssize_t)i));
        values_of(self)[i] = (uint32_t)value;
        if (value >= UINT32_MAX) {
            if (!PyErr_Occurred())
                PyErr_SetString(PyExc_OverflowError, "too large for a column");
            Py_CLEAR(self);
        }
    }
    Py_XDECREF(list);
    return (PyObject *)self;
}

static void column_dealloc(Column *self)
{
    free(self->buffer.data);
    free_object((PyObject *)self);
}

static Py_ssize_t column_length(Column *self)
{
    return (Py_ssize_t)length_of(self);
}

static PyObject *column_item(Column *self, Py_ssize_t row)
{
    return (size_t)row < length_of(self) ? PyLong_FromSize_t(values_of(self)[row]) : out_of_range(NULL);
}

static PyObject *column_compare(Column *self, PyObject *object, int operation)
{
    if (Py_TYPE(object) != column_type || (operation != Py_EQ && operation != Py_NE))
        return Py_NewRef(Py_NotImplemented);
    const Buffer *a = &self->buffer, *b = &((Column *)object)->buffer;
    bool is_equal = a->length == b->length && memcmp(a->data, b->data, a->length) == 0;
    return PyBool_FromLong(is_equal == (operation == Py_EQ));
}

static PyObject *column_tolist(Column *self, PyObject *Py_UNUSED(ignored))
{
    PyObject *list = PyList_New(column_length(self));
    for (Py_ssize_t row = 0; list != NULL && row < PyList_Size(list); row++) {
        PyObject *value = column_item(self, row);
        if (value == NULL || PyList_SetItem(list, row, value) < 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *column_extend(Column *self, PyObject *object)
{
    const Column *other = as_column(object);
    if (other == NULL)
        return NULL;
    /* Reserved first, because `other` may be this column, whose data then moves. */
    if (length_of(self) + length_of(other) >= UINT32_MAX || !buffer_reserve(&self->buffer, other->buffer.length))
        return PyErr_NoMemory();
    buffer_append(&self->buffer, other->buffer.data, other->buffer.length);
    return Py_NewRef(Py_None);
}

static PyObject *column_slice(Column *self, PyObject *arguments)
{
    Py_ssize_t start, stop;
    if (!PyArg_ParseTuple(arguments, "nn", &start, &stop))
        return NULL;
    Column *result = column_of_zeros((size_t)PySlice_AdjustIndices(column_length(self), &start, &stop, 1));
    if (result != NULL)
        memcpy(values_of(result), values_of(self) + start, result->buffer.length);
    return (PyObject *)result;
}

static PyObject *column_take(Column *self, PyObject *object)
{
    const Column *rows = as_column(object);
    Column *result = rows ? column_of_zeros(length_of(rows)) : NULL;
    if (result == NULL)
        return NULL;
    const uint32_t *values = values_of(self), *row = values_of(rows);
    uint32_t *taken = values_of(result);
    for (size_t i = 0, count = length_of(rows), length = length_of(self); i < count; i++) {
        if (row[i] >= length)
            return out_of_range(result);
        taken[i] = values[row[i]];
    }
    return (PyObject *)result;
}

static PyObject *column_pick(Column *self, PyObject *items)
{
    PyObject *list = PyList_New(column_length(self));
    for (size_t row = 0; list != NULL && row < length_of(self); row++) {
        PyObject *item = PyList_GetItem(items, (Py_ssize_t)values_of(self)[row]);
        if (item == NULL || PyList_SetItem(list, (Py_ssize_t)row, Py_NewRef(item)) < 0)
            Py_CLEAR(list);
    }
    return list;
}

/* One more than the largest value */
static size_t bound_of(const Column *column)
{
    size_t bound = 0;
    for (size_t row = 0; row < length_of(column); row++)
        if (values_of(column)[row] >= bound)
            bound = (size_t)values_of(column)[row] + 1;
    return bound;
}

static PyObject *column_bound(Column *self, PyObject *Py_UNUSED(ignored))
{
    return PyLong_FromSize_t(bound_of(self));
}

static PyObject *column_counts(Column *self, PyObject *Py_UNUSED(ignored))
{
    Column *counts = column_of_zeros(bound_of(self));
    for (size_t row = 0; counts != NULL && row < length_of(self); row++)
        values_of(counts)[values_of(self)[row]]++;
    return (PyObject *)counts;
}

static PyObject *column_first_rows(Column *self, PyObject *Py_UNUSED(ignored))
{
    Column *rows = column_of_zeros(bound_of(self));
    for (size_t row = length_of(self); rows != NULL && row-- > 0;)
        values_of(rows)[values_of(self)[row]] = (uint32_t)row;
    return (PyObject *)rows;
}

/* A counting sort, since the values are codes and so not much larger than their number. */
static PyObject *column_sorted_rows(Column *self, PyObject *Py_UNUSED(ignored))
{
    Column *starts = (Column *)column_counts(self, NULL);
    Column *rows = starts ? column_of_zeros(length_of(self)) : NULL;
    if (rows != NULL) {
        uint32_t start = 0;
        for (size_t value = 0; value < length_of(starts); value++) {
            uint32_t count = values_of(starts)[value];
            values_of(starts)[value] = start;
            start += count;
        }
        for (size_t row = 0; row < length_of(self); row++)
            values_of(rows)[values_of(starts)[values_of(self)[row]]++] = (uint32_t)row;
    }
    Py_XDECREF((PyObject *)starts);
    return (PyObject *)rows;
}

/* The rows of which `holds` is true */
static PyObject *rows_where(const Column *self, bool (*holds)(const uint32_t *values, size_t row))
{
    size_t count = 0;
    for (size_t row = 0; row < length_of(self); row++)
        count += holds(values_of(self), row);
    Column *rows = column_of_zeros(count);
    for (size_t row = 0, found = 0; rows != NULL && found < count; row++)
        if (holds(values_of(self), row))
            values_of(rows)[found++] = (uint32_t)row;
    return (PyObject *)rows;
}

static bool is_nonzero(const uint32_t *values, size_t row)
{
    return values[row] != 0;
}

static bool is_descent(const uint32_t *values, size_t row)
{
    return row > 0 && values[row] < values[row - 1];
}

static PyObject *column_nonzero_rows(Column *self, PyObject *Py_UNUSED(ignored))
{
    return rows_where(self, is_nonzero);
}

static PyObject *column_descending_rows(Column *self, PyObject *Py_UNUSED(ignored))
{
    return rows_where(self, is_descent);
}

static PyObject *column_repeat_numbers(Column *self, PyObject *Py_UNUSED(ignored))
{
    Column *numbers = column_of_zeros(length_of(self));
    for (size_t row = 1; numbers != NULL && row < length_of(self); row++)
        if (values_of(self)[row] == values_of(self)[row - 1])
            values_of(numbers)[row] = values_of(numbers)[row - 1] + 1;
    return (PyObject *)numbers;
}

#define METHOD(name, flags) {#name, (PyCFunction)column_##name, flags, NULL}

static PyMethodDef column_methods[] = {
    METHOD(tolist, METH_NOARGS),
    METHOD(extend, METH_O),
    METHOD(slice, METH_VARARGS),
    METHOD(take, METH_O),
    METHOD(pick, METH_O),
    METHOD(bound, METH_NOARGS),
    METHOD(counts, METH_NOARGS),
    METHOD(first_rows, METH_NOARGS),
    METHOD(sorted_rows, METH_NOARGS),
    METHOD(nonzero_rows, METH_NOARGS),
    METHOD(descending_rows, METH_NOARGS),
    METHOD(repeat_numbers, METH_NOARGS),
    {NULL, NULL, 0, NULL},
};

static PyType_Slot column_slots[] = {
    {Py_tp_new, column_new},
    {Py_tp_dealloc, column_dealloc},
    {Py_tp_richcompare, column_compare},
    {Py_sq_length, column_length},
    {Py_sq_item, column_item},
    {Py_tp_methods, column_methods},
    {0, NULL},
};

PyType_Spec column_spec = {"stream_verify._scan._native.Column", sizeof(Column), 0, Py_TPFLAGS_DEFAULT, column_slots};
