#include <new>

#include "arguments.h"
#include "core/check.h"
#include "device/device.h"
#include "flashgat/threads.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2, kInterrupted = 130 };

// Before any data is read, which may take long.
void choose_device(Arguments& arguments) {
  Device& device = arguments.device;
  if (arguments.gpus > 0 && !device.gpu) {
    if (gpu_names().empty()) return print_note("No GPU can be used, so this runs on the CPU.");
    device.gpu = 0;
  }
  if (!device.gpu) return;
  open_backend(device);
  print_note(fmt::format("Using {}, {}", device.name(), gpu_names().at(*device.gpu)));
}

int report(ExitStatus status, std::string_view message) {
  print_note(fmt::format("flashgat: {}", message));
  return status;
}

int run(int count, const char* const* words) {
  try {
    catch_interrupts();
    if (std::optional<Arguments> arguments = parse_arguments(count, words)) {
      choose_device(*arguments);
      set_threads(arguments->threads);
      arguments->verb(*arguments);
    }
    stop_if_interrupted();
    return kSuccess;
  } catch (const Interrupted&) {
    return report(kInterrupted, "interrupted");
  } catch (const UsageError& error) {
    return report(kBadUsage, error.what());
  } catch (const std::bad_alloc&) {
    return report(kFailure, "out of memory; try fewer heads, a smaller width or fewer hops");
  } catch (const std::exception& error) {
    return report(kFailure, error.what());
  }
}

}  // namespace
}  // namespace flashgat::cli

int main(int argc, char** argv) { return flashgat::cli::run(argc, argv); }
