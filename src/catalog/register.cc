// What a catalog that caulk cannot register tables in says instead.

#include "base/error.h"
#include "base/escape.h"
#include "catalog/backend.h"

namespace caulk::catalog {
namespace {

Error RegisterByHand(std::string_view table, std::string_view location) {
  return Fail(ErrorKind::kUnsupported,
              "caulk cannot register a table in this kind of catalog. In PyIceberg:\n  {}",
              RegisterStep(table, location));
}

}  // namespace

std::string PythonString(std::string_view text) {
  std::string quoted;
  AppendJsonString(text, quoted);
  return quoted;
}

std::string RegisterStep(std::string_view table, std::string_view location) {
  return fmt::format("catalog.register_table({}, {})", PythonString(table), PythonString(location));
}

Result<std::string> TableHandle::Register(const LoadedTable& file) {
  return RegisterByHand(name(), file.metadata_location);
}

Status PointerCatalog::Insert(const Identifier& id, const LoadedTable& file) {
  return RegisterByHand(id.ToString(), file.metadata_location);
}

}  // namespace caulk::catalog
