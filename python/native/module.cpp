#include "bindings.h"
#include "flashgat/error.h"
#include "flashgat/threads.h"

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace flashgat;
  using namespace flashgat::python;
  module.attr("version") = FLASHGAT_VERSION;

  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  error.attr("__doc__") = "Bad data or a failed run.";
  const nb::exception<UsageError> usage(module, "UsageError", error);
  usage.attr("__doc__") = "An option that is unknown, out of range or at odds with another.";

  module.def("threads", &threads, "The threads that one call may use.");
  module.def("set_threads", &set_threads, nb::arg("count"),
             "Sets the thread count for the whole process; 0 restores the default.");
  bind_graph(module);
  bind_blocks(module);
  bind_layer(module);
  bind_dataset(module);
  bind_model(module);
  bind_train(module);
  bind_tables(module);
  bind_explain(module);
}
