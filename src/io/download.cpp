#include "io/download.h"

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>

#include "io/file.h"

namespace flashgat {
namespace {

// An exception must not cross libcurl's C frames, so callbacks park it here.
struct Transfer {
  const Download& request;
  AtomicFile file;
  std::exception_ptr failure;

  template <class Step>
  bool attempt(const Step& step) {
    try {
      step();
    } catch (...) {
      failure = std::current_exception();
    }
    return !failure;
  }
};

size_t on_bytes(char* bytes, size_t /*one*/, size_t count, void* context) {
  auto& transfer = *static_cast<Transfer*>(context);
  return transfer.attempt([&] { transfer.file.write({bytes, count}); }) ? count : 0;
}

int on_progress(void* context, curl_off_t total, curl_off_t done, curl_off_t /*upload_total*/,
                curl_off_t /*uploaded*/) {
  auto& transfer = *static_cast<Transfer*>(context);
  const auto report = [&] {
    require(std::max(total, done) <= kMaxFileBytes, "{} is larger than the limit of {} bytes",
            transfer.request.url, kMaxFileBytes);
    if (transfer.request.on_progress) transfer.request.on_progress(done, total);
  };
  return transfer.attempt(report) ? 0 : 1;
}

}  // namespace

void download(const Download& request) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> owner(curl_easy_init(),
                                                                  &curl_easy_cleanup);
  CURL* curl = owner.get();
  require(curl != nullptr, "libcurl failed to start");
  Transfer transfer = {request, AtomicFile(request.destination), nullptr};
  std::array<char, CURL_ERROR_SIZE> reason = {};
  const long seconds = request.patience.count();
  curl_easy_setopt(curl, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_MAXREDIRS, 10L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, seconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 64L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);

  const CURLcode status = curl_easy_perform(curl);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  require(status == CURLE_OK, "cannot download {} ({})", request.url,
          reason[0] != '\0' ? reason.data() : curl_easy_strerror(status));

  // A hotel's log-in page must not be kept as the data.
  const char* type = nullptr;
  curl_easy_getinfo(curl, CURLINFO_CONTENT_TYPE, &type);
  require(type == nullptr || !std::string_view(type).starts_with("text/html"),
          "cannot download {} (the server sent a web page instead)", request.url);
  transfer.file.commit();
}

}  // namespace flashgat
