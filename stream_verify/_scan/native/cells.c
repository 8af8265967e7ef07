/* Read the cells of a batch's column, where `json` would be slow. portable/table.py says what each function does. */
#include "module.h"

#include "tokens.h"

double read_number(const char **p)
{
    const char *start = *p + (**p == '-'), *next = start;
    double digits = 0, scale = 1;
    while (is_digit((Byte)*next))
        digits = digits * 10 + (*next++ - '0');
    if (*next == '.')
        for (next++; is_digit((Byte)*next); scale *= 10)
            digits = digits * 10 + (*next++ - '0');
    if (next == start || next - start > EXACT_DIGITS || (*next | 0x20) == 'e')
        return PyOS_string_to_double(*p, (char **)p, NULL);
    double number = start == *p ? digits / scale : -(digits / scale);
    *p = next;
    return number;
}

PyObject *summarize_numbers(PyObject *Py_UNUSED(module), PyObject *column)
{
    const char *p = PyBytes_AsString(column); /* It ends in NUL. */
    if (p == NULL)
        return NULL;
    double least = HUGE_VAL, greatest = -HUGE_VAL, total = 0;
    do {
        if (!is_digit((Byte)p[*p == '-']))
            return Py_NewRef(Py_None);
        double number = read_number(&p);
        least = number < least ? number : least;
        greatest = number > greatest ? number : greatest;
        total += number;
    } while (*p++ == '\n');
    return PyErr_Occurred() ? NULL : Py_BuildValue("(ddd)", least, greatest, total);
}

PyObject *unquote_strings(PyObject *Py_UNUSED(module), PyObject *column)
{
    const Byte *p = (const Byte *)PyBytes_AsString(column);
    if (p == NULL)
        return NULL;
    const Byte *end = p + PyBytes_Size(column);
    PyObject *strings = PyList_New(0);
    Buffer text = {0};
    while (strings != NULL && p <= end) {
        const Byte *stop = find_byte(p, end, '\n');
        PyObject *string = !unquote(&text, p, stop) ? Py_NewRef(Py_None)
                           : text.out_of_memory    ? PyErr_NoMemory()
                                                   : PyBytes_FromStringAndSize((char *)text.data, (Py_ssize_t)text.length);
        if (string == NULL || PyList_Append(strings, string) < 0)
            Py_CLEAR(strings);
        Py_XDECREF(string);
        p = stop + 1;
    }
    free(text.data);
    return strings;
}
