// Makes Python functions of C++ ones, through Python's stable interface alone.
#pragma once

#include <Python.h>
#include <c10/util/Exception.h>

#include <memory>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "../host/interpreter.h"

namespace streamsim {

// An Object is a reference to a Python object, which any thread may copy and drop.
using Object = std::shared_ptr<PyObject>;

Object ownReference(PyObject *object);

// A PythonError carries a Python exception through C++.
struct PythonError : std::runtime_error {
  PythonError();  // It takes the exception that is set.

  Object exception;
};

// Calls a Python function with some numbers, from any thread, and reports whether it returned True.
bool callPython(const Object &function, std::initializer_list<int64_t> numbers = {});

// Sets Python's exception from the C++ one that is being handled.
void setPythonError();

template <class T>
T fromPython(PyObject *object) {
  T value{};
  if constexpr (std::is_same_v<T, Object>) {
    Py_INCREF(object);
    value = ownReference(object);
  } else if constexpr (std::is_same_v<T, std::string>) {
    PyObject *bytes = PyUnicode_EncodeFSDefault(object);
    if (bytes) value = PyBytes_AsString(bytes);
    Py_XDECREF(bytes);
  } else if constexpr (std::is_pointer_v<T>) {
    value = static_cast<T>(PyLong_AsVoidPtr(object));
  } else if constexpr (std::is_integral_v<T>) {
    value = T(PyLong_AsLongLong(object));
  } else {
    for (Py_ssize_t i = 0; i < PyList_Size(object); i++) value.push_back(fromPython<typename T::value_type>(PyList_GetItem(object, i)));
  }
  if (PyErr_Occurred()) throw PythonError();
  return value;
}

template <class T>
PyObject *toPython(const T &value) {
  if constexpr (std::is_same_v<T, Object>) {
    Py_INCREF(value.get());
    return value.get();
  } else if constexpr (std::is_same_v<T, bool>) {
    return PyBool_FromLong(value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    return PyUnicode_DecodeFSDefaultAndSize(value.data(), Py_ssize_t(value.size()));
  } else if constexpr (std::is_pointer_v<T>) {
    return PyLong_FromVoidPtr(value);
  } else if constexpr (std::is_integral_v<T>) {
    return PyLong_FromLongLong(static_cast<long long>(value));
  } else {
    PyObject *list = PyList_New(Py_ssize_t(value.size()));
    for (size_t i = 0; list && i < value.size(); i++) PyList_SetItem(list, Py_ssize_t(i), toPython(value[i]));
    return list;
  }
}

template <class Result, class... Arguments, size_t... Index>
PyObject *callWith(Result (*function)(Arguments...), PyObject *const *arguments, std::index_sequence<Index...> /*unused*/) {
  if constexpr (std::is_void_v<Result>) {
    function(fromPython<std::decay_t<Arguments>>(arguments[Index])...);
    Py_RETURN_NONE;
  } else {
    return toPython(function(fromPython<std::decay_t<Arguments>>(arguments[Index])...));
  }
}

template <class Result, class... Arguments>
constexpr size_t arityOf(Result (* /*function*/)(Arguments...)) {
  return sizeof...(Arguments);
}

template <auto function>
PyObject *callFromPython(PyObject * /*module*/, PyObject *const *arguments, Py_ssize_t count) {
  try {
    TORCH_CHECK(size_t(count) == arityOf(function), "expected ", arityOf(function), " arguments");
    return callWith(function, arguments, std::make_index_sequence<arityOf(function)>());
  } catch (const std::exception &) {
    setPythonError();
    return nullptr;
  }
}

template <auto function>
PyMethodDef method(const char *name) {
  return {name, reinterpret_cast<PyCFunction>(reinterpret_cast<void (*)()>(callFromPython<function>)), METH_FASTCALL, nullptr};
}

}  // namespace streamsim
