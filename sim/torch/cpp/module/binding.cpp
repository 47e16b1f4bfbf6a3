#include "binding.h"

namespace streamsim {
namespace {

Object takeException() {
  PyObject *type = nullptr;
  PyObject *value = nullptr;
  PyObject *traceback = nullptr;
  PyErr_Fetch(&type, &value, &traceback);
  PyErr_NormalizeException(&type, &value, &traceback);
  if (traceback) PyException_SetTraceback(value, traceback);
  Py_XDECREF(type);
  Py_XDECREF(traceback);
  return ownReference(value);
}

std::string textOfException() {
  const Object exception = takeException();
  const Object message = ownReference(PyObject_Str(exception.get()));
  PyErr_SetObject(reinterpret_cast<PyObject *>(Py_TYPE(exception.get())), exception.get());
  return message ? PyUnicode_AsUTF8AndSize(message.get(), nullptr) : "an error in Python";
}

void setTorchError(const char *type, const c10::Error &error) {
  const Object torch = ownReference(PyImport_ImportModule("torch"));
  const Object kind = ownReference(torch ? PyObject_GetAttrString(torch.get(), type) : nullptr);
  if (kind) PyErr_SetString(kind.get(), error.what_without_backtrace());
}

}  // namespace

Object ownReference(PyObject *object) {
  return {object, [](PyObject *owned) {
            if (!owned || interpreterIsEnding) return;
            const WithInterpreter lock;
            Py_DECREF(owned);
          }};
}

PythonError::PythonError() : std::runtime_error(textOfException()), exception(takeException()) {}

bool callPython(const Object &function, std::initializer_list<int64_t> numbers) {
  TORCH_CHECK(!interpreterIsEnding, "a collective cannot be finished while Python shuts down");
  const WithInterpreter lock;
  const Object list = ownReference(toPython(std::vector<int64_t>(numbers)));
  const Object arguments = ownReference(PyList_AsTuple(list.get()));
  const Object result = ownReference(PyObject_CallObject(function.get(), arguments.get()));
  if (!result) throw PythonError();
  return result.get() == Py_True;
}

void setPythonError() {
  try {
    throw;
  } catch (const PythonError &error) {
    PyErr_SetObject(reinterpret_cast<PyObject *>(Py_TYPE(error.exception.get())), error.exception.get());
  } catch (const c10::OutOfMemoryError &error) {
    setTorchError("OutOfMemoryError", error);
  } catch (const c10::AcceleratorError &error) {
    setTorchError("AcceleratorError", error);
  } catch (const c10::Error &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what_without_backtrace());
  } catch (const std::exception &error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
}

}  // namespace streamsim
