#include "io/archive.h"

#include <archive.h>
#include <archive_entry.h>

#include <memory>
#include <vector>

#include "core/text.h"
#include "io/file.h"

namespace flashgat {
namespace {

constexpr size_t kChunkBytes = 1 << 16;

void check(bool succeeded, archive* reader) {
  if (succeeded) return;
  const char* reason = archive_error_string(reader);
  fail("not a whole zip archive ({})", trim(reason != nullptr ? reason : "damaged"));
}

std::string read_member(archive* reader, archive_entry* member) {
  const int64_t claimed = archive_entry_size(member);
  std::string bytes;
  std::vector<char> chunk(kChunkBytes);
  while (true) {
    require(std::max<int64_t>(claimed, std::ssize(bytes)) <= kMaxFileBytes,
            "a member unpacks to more than the limit of {} bytes", kMaxFileBytes);
    const la_ssize_t count = archive_read_data(reader, chunk.data(), chunk.size());
    check(count >= 0, reader);
    if (count == 0) return bytes;
    bytes.append(chunk.data(), count);
  }
}

}  // namespace

void read_archive(
    const std::filesystem::path& path,
    const std::function<bool(const std::filesystem::path&)>& wanted,
    const std::function<void(const std::filesystem::path&, std::string_view)>& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(),
                                                                     &archive_read_free);
  archive* reader = owner.get();
  archive_read_support_format_zip(reader);
  naming(path.string(), [&] {
    check(archive_read_open_filename(reader, path.c_str(), kChunkBytes) == ARCHIVE_OK, reader);
    archive_entry* member = nullptr;
    for (int status; (status = archive_read_next_header(reader, &member)) != ARCHIVE_EOF;) {
      check(status >= ARCHIVE_WARN, reader);
      const char* name = archive_entry_pathname(member);
      if (name == nullptr || !wanted(name)) continue;
      naming(excerpt(name), [&] { visit(name, read_member(reader, member)); });
    }
  });
}

}  // namespace flashgat
