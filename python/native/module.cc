#include "binding.h"

NB_MODULE(_native, module) {
  using namespace caulk::python;
  // Checkpoints and reports may well be alive when the interpreter exits.
  nb::set_leak_warnings(false);
  nb::register_exception_translator([](const std::exception_ptr& thrown, void*) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Failure& failure) {
      const nb::object error =
          nb::module_::import_("caulk.errors")
              .attr("of_kind")(ToText(ToString(failure.error.kind)), ToText(failure.error.message));
      PyErr_SetObject(error.type().ptr(), error.ptr());
    }
  });
  BindCheckpoints(module);
  BindEngine(module);
  BindTables(module);
  BindAudit(module);
}
