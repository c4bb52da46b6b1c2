#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include "io/csv.h"
#include "io/download.h"
#include "io/file.h"
#include "io/ndarray.h"
#include "io/node_link.h"
#include "support/helpers.h"

namespace flashgat::testing {
namespace {

using namespace std::string_literals;

TEST(AtomicFile, TheOldFileStaysUntilTheCommit) {
  const TemporaryFolder folder;
  const auto path = folder.write("out", "old");
  AtomicFile(path).write("abandoned");
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(folder.entry_count(), 1);

  AtomicFile file(path);
  file.write("new");
  EXPECT_EQ(read_file(path), "old");
  file.commit();
  EXPECT_EQ(read_file(path), "new");
}

TEST(AtomicFile, WritesThroughALinkAndKeepsPermissions) {
  namespace fs = std::filesystem;
  const TemporaryFolder folder;
  const auto target = folder.write("target", "old");
  fs::permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  fs::create_symlink(target, folder.path() / "link");
  AtomicFile(folder.path() / "link").commit();
  EXPECT_EQ(read_file(target), "");
  EXPECT_EQ(fs::status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_THAT([&] { const AtomicFile file(folder.path()); }, FailsWith("not a regular file"));
}

TEST(Csv, CellsStayTextInASpreadsheet) {
  EXPECT_EQ(csv_cell("plain"), "plain");
  EXPECT_EQ(csv_cell("-1.5"), "-1.5");
  EXPECT_EQ(csv_cell("a,\"b\""), "\"a,\"\"b\"\"\"");
  EXPECT_EQ(csv_cell("=SUM(A1)"), "'=SUM(A1)");
}

std::string npy(const std::string& header, const std::string& data) {
  return "\x93NUMPY\x01\x00"s + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, ReadsEitherOrder) {
  const auto read = [](const std::string& order) {
    return parse_npy(npy("{'descr': '|u1', 'fortran_order': " + order + ", 'shape': (2L, 3L), }",
                         "\1\2\3\4\5\6"))
        .to_matrix();
  };
  EXPECT_EQ(read("False"), matrix(3, {1, 2, 3, 4, 5, 6}));
  EXPECT_EQ(read("True"), matrix(3, {1, 3, 5, 2, 4, 6}));
}

TEST(Npy, RefusesObjectsAndSizesThatTheFileDoesNotHold) {
  const auto reading = [](const std::string& type, const std::string& shape) {
    return [=] {
      parse_npy(
          npy("{'descr': '" + type + "', 'fortran_order': False, 'shape': " + shape + "}", "1234"))
          .to_matrix();
    };
  };
  EXPECT_THAT(reading("|O", "(1,)"), FailsWith("not supported"));
  EXPECT_THAT(reading("<f4", "(1000000000000,)"), FailsWith("cut short"));
  EXPECT_THAT(reading("<f4", "(4611686018427387904, 4)"), FailsWith("impossible shape"));
  EXPECT_THAT([] { parse_npy("a,b\n1,2\n"); }, FailsWith("not a NumPy"));
}

TEST(NodeLink, ReadsLinksAndNothingElse) {
  const auto links = parse_node_link(R"({"nodes": [{"source": 9, "target": 9}],
      "links": [{"target": 1, "weight": 5, "more": {"source": 7}, "source": 2}]})");
  ASSERT_EQ(links.size(), 1);
  EXPECT_EQ(std::pair(links[0].source, links[0].target), (std::pair<int64_t, int64_t>(2, 1)));
  EXPECT_THAT([] { parse_node_link(R"({"links": [{"source": "a", "target": 1}]})"); },
              FailsWith("link 0"));
  EXPECT_THAT([] { parse_node_link(R"({"links": [)"); }, FailsWith("cut short"));
}

TEST(Download, GivesUpOnAServerThatNeverAnswers) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof(address);
  ASSERT_EQ(bind(server, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(server, 1), 0);
  getsockname(server, reinterpret_cast<sockaddr*>(&address), &size);
  setenv("no_proxy", "127.0.0.1", 1);

  const TemporaryFolder folder;
  const Download request = {fmt::format("http://127.0.0.1:{}/file", ntohs(address.sin_port)),
                            folder.path() / "file", std::chrono::seconds(1)};
  EXPECT_THAT([&] { download(request); }, FailsWith("too slow"));
  EXPECT_EQ(folder.entry_count(), 0);
  close(server);
}

}  // namespace
}  // namespace flashgat::testing
