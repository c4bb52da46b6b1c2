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
  fail("not a whole archive or compressed file ({})", trim(reason != nullptr ? reason : "damaged"));
}

Buffer<char> read_member(archive* reader, archive_entry* member, size_t likely_bytes = 0) {
  const int64_t claimed = archive_entry_size(member);
  Buffer<char> bytes;
  bytes.reserve(likely_bytes + kChunkBytes);
  while (true) {
    const int64_t size = std::ssize(bytes);
    require(std::max(claimed, size) <= kMaxFileBytes,
            "it unpacks to more than the limit of {} bytes", kMaxFileBytes);
    bytes.resize(size + kChunkBytes);
    const la_ssize_t count = archive_read_data(reader, bytes.data() + size, kChunkBytes);
    check(count >= 0, reader);
    bytes.resize(size + count);
    if (count == 0) return bytes;
  }
}

// Calls visit(reader, member) for each, after choose(reader) has said which formats to try.
template <class Choose, class Visit>
void for_each_member(const std::filesystem::path& path, const Choose& choose, const Visit& visit) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> owner(archive_read_new(),
                                                                     &archive_read_free);
  archive* reader = owner.get();
  choose(reader);
  naming(path.string(), [&] {
    const char* file = path == "-" ? nullptr : path.c_str();
    check(archive_read_open_filename(reader, file, kChunkBytes) == ARCHIVE_OK, reader);
    archive_entry* member = nullptr;
    for (int status; (status = archive_read_next_header(reader, &member)) != ARCHIVE_EOF;) {
      check(status >= ARCHIVE_WARN, reader);
      visit(reader, member);
    }
  });
}

}  // namespace

void read_archive(
    const std::filesystem::path& path,
    const std::function<bool(const std::filesystem::path&)>& wanted,
    const std::function<void(const std::filesystem::path&, std::string_view)>& visit) {
  for_each_member(
      path, archive_read_support_format_zip, [&](archive* reader, archive_entry* member) {
        const char* name = archive_entry_pathname(member);
        if (name == nullptr || !wanted(name)) return;
        naming(excerpt(name), [&] { visit(name, Member{{}, read_member(reader, member)}.view()); });
      });
}

std::vector<Member> unpack(const std::filesystem::path& path) {
  std::error_code error;
  require(path == "-" ||
              (std::filesystem::exists(path, error) && !std::filesystem::is_directory(path, error)),
          "cannot read {}: there is no such file", path.string());
  const uintmax_t size = std::filesystem::file_size(path, error);
  const auto choose = [](archive* reader) {
    for (const auto support :
         {archive_read_support_filter_gzip, archive_read_support_filter_bzip2,
          archive_read_support_filter_xz, archive_read_support_filter_zstd,
          archive_read_support_format_zip, archive_read_support_format_tar,
          archive_read_support_format_empty, archive_read_support_format_raw}) {
      support(reader);
    }
  };
  std::vector<Member> members;
  for_each_member(path, choose, [&](archive* reader, archive_entry* member) {
    if (archive_format(reader) == ARCHIVE_FORMAT_RAW) {
      return members.push_back(
          {{}, read_member(reader, member, error ? 0 : std::min<uintmax_t>(size, kMaxFileBytes))});
    }
    const char* given = archive_entry_pathname(member);
    const std::filesystem::path name = given != nullptr ? given : "member";
    const bool from_macos = name.filename().string().starts_with(".");
    if (archive_entry_filetype(member) == AE_IFREG && !from_macos)
      members.push_back({name, read_member(reader, member)});
  });
  return members;
}

Buffer<char> unpack_one(const std::filesystem::path& path) {
  std::vector<Member> members = unpack(path);
  require(members.size() <= 1, "{} holds {} files, not one", path.string(), members.size());
  return members.empty() ? Buffer<char>() : std::move(members[0].bytes);
}

}  // namespace flashgat
