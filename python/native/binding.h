#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <string_view>

#include "caulk/result.h"

namespace caulk::python {

namespace nb = nanobind;

/// For every call that can wait. Such a call must touch no Python object.
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

/// Thrown with or without the GIL, and raised as the class that caulk.errors has for its kind.
struct Failure : std::exception {
  explicit Failure(Error cause) : error(std::move(cause)) {}
  Error error;
};

inline void Take(const Status& status) {
  if (!status.ok()) throw Failure(status.error());
}

template <typename T>
T Take(Result<T> result) {
  Take(result.status());
  return *std::move(result);
}

/// A table's own bytes need not be UTF-8.
inline nb::object ToText(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

inline nb::bytes ToBytes(std::string_view bytes) { return nb::bytes(bytes.data(), bytes.size()); }
inline std::string FromBytes(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

void BindAudit(nb::module_& module);
void BindCheckpoints(nb::module_& module);
void BindEngine(nb::module_& module);
void BindTables(nb::module_& module);

}  // namespace caulk::python
