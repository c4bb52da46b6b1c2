#include <new>

#include "arguments.h"
#include "core/check.h"
#include "core/text.h"
#include "flashgat/threads.h"
#include "terminal.h"

namespace flashgat::cli {
namespace {

enum ExitStatus { kSuccess = 0, kFailure = 1, kBadUsage = 2, kInterrupted = 130 };

void choose_device(const Arguments& arguments) {
  const std::string& device = arguments.device;
  const bool cuda =
      device == "cuda" || (device.starts_with("cuda:") && parse_number<unsigned>(device.substr(5)));
  require<UsageError>(cuda || device == "cpu", "--device must be cpu, cuda or cuda:K, got {}",
                      excerpt(device));
  require(!cuda, "this flashgat has no CUDA back end; use --device cpu");
  if (arguments.gpus > 0) print_note("No GPU can be used, so this runs on the CPU.");
}

int report(ExitStatus status, std::string_view message) {
  print_note(fmt::format("flashgat: {}", message));
  return status;
}

int run(int count, const char* const* words) {
  try {
    catch_interrupts();
    if (const std::optional<Arguments> arguments = parse_arguments(count, words)) {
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
