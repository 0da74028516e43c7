#pragma once

#include "caulk/caulk.h"
#include "options/request.h"

namespace caulk::options {

/// Calls the library. It is inline because later layers define those functions.
inline Report Run(Request request, Monitor& monitor) {
  request.Find<TableOptions>()->monitor = &monitor;
  struct Call {
    std::string_view target;
    std::string_view copy;
    Report operator()(const CheckOptions& options) const { return Check(target, options); }
    Report operator()(const RepairOptions& options) const { return Repair(target, options); }
    Report operator()(const ApplyOptions& options) const { return Apply(target, options); }
    Report operator()(const UndoOptions& options) const { return Undo(target, options); }
    Report operator()(const CompareOptions& options) const {
      return Compare(target, copy, options);
    }
    Report operator()(const RecoverOptions& options) const { return Recover(target, options); }
  };
  return std::visit(Call{request.target, request.copy}, request.library);
}

}  // namespace caulk::options
