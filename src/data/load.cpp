// Finds a data set: by name in the data folder or on the web, or at a path.
#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <set>

#include "core/check.h"
#include "core/text.h"
#include "data/demo.h"
#include "data/planetoid.h"
#include "data/ppi.h"
#include "flashgat/tables.h"
#include "io/download.h"

namespace flashgat {
namespace {

namespace fs = std::filesystem;

struct Published {
  std::string subfolder;
  std::string address;
  std::vector<std::string> files;
};

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path cache_folder() {
  const fs::path xdg = environment("XDG_CACHE_HOME");
  return (xdg.is_absolute() ? xdg : fs::path(environment("HOME")) / ".cache") / "flashgat";
}

std::vector<std::string> missing_files(const Published& set, const fs::path& folder) {
  std::vector<std::string> missing = set.files;
  std::error_code ignored;
  std::erase_if(missing,
                [&](const std::string& file) { return fs::exists(folder / file, ignored); });
  return missing;
}

bool make_writable(const fs::path& folder) {
  std::error_code ignored;
  fs::create_directories(folder, ignored);
  return access(folder.c_str(), W_OK) == 0;
}

// Returns a folder that holds all of the set's files.
fs::path fetch(const Published& set, const DataSource& source) {
  fs::path root = source.folder.empty() ? fs::path(environment("FLASHGAT_DATA")) : source.folder;
  if (root.empty()) root = cache_folder();
  fs::path wanted = root / set.subfolder;
  const std::vector<std::string> missing = missing_files(set, wanted);
  if (missing.empty()) return wanted;

  fs::path folder = make_writable(wanted) ? wanted : cache_folder() / set.subfolder;
  make_writable(folder);
  const std::string mirror = environment("FLASHGAT_DOWNLOAD_URL");
  std::string address = mirror.empty() ? set.address : mirror;
  if (!address.ends_with('/')) address += '/';
  try {
    for (const std::string& file : missing_files(set, folder)) {
      download({.url = address + file,
                .destination = folder / file,
                .on_progress = [&](int64_t done, int64_t total) {
                  if (source.on_download) source.on_download(file, done, total);
                }});
    }
  } catch (const Error& error) {
    fail("{}; put {} in {}, or try --dataset demo, which is synthetic and needs no files",
         error.what(), fmt::join(missing, ", "), wanted.string());
  }
  return folder;
}

// A data set's folder and Planetoid name (empty for PPI).
using Found = std::set<std::pair<fs::path, std::string>>;

// PyG's root has its files two levels down, in NAME/raw/. The nearest level that has any wins.
Found search(const fs::path& top) {
  constexpr int kLevels = 3;
  Found found;
  std::vector<fs::path> level = {top};
  for (int depth = 0; depth < kLevels && found.empty(); ++depth) {
    for (const fs::path& folder : std::exchange(level, {})) {
      std::error_code ignored;
      for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
        const std::string name = planetoid_name(entry.path().filename().string());
        if (!name.empty() || is_ppi_file(entry.path())) found.emplace(folder, name);
        if (entry.is_directory(ignored)) level.push_back(entry.path());
      }
    }
  }
  return found;
}

Dataset read_path(const fs::path& path) {
  if (is_table_bundle(path)) return Tables({.bundle = path}, {}).fit().dataset;
  if (!fs::is_directory(path)) {
    const std::string name = planetoid_name(path.filename().string());
    return name.empty() ? read_ppi(path) : read_planetoid(path.parent_path(), name);
  }
  const Found found = search(path);
  if (found.empty() && fs::exists(path / "ppi.zip")) return read_ppi(path / "ppi.zip");
  require(!found.empty(),
          "{} holds neither Planetoid files (ind.NAME.*) nor those of PPI, TU or OGB",
          path.string());
  const auto& [folder, name] = *found.begin();
  require(found.size() == 1, "{} holds {} data sets; name one's folder or file, such as {}",
          path.string(), found.size(),
          (name.empty() ? folder : folder / planetoid_files(name).front()).string());
  return name.empty() ? read_ppi(folder) : read_planetoid(folder, name);
}

}  // namespace

bool is_named_dataset(std::string_view name) {
  return std::ranges::count(std::array{"cora", "citeseer", "pubmed", "ppi", "demo"},
                            lower_case(name)) > 0;
}

Dataset load_dataset(std::string_view name_or_path, const DataSource& source) {
  const std::string name = lower_case(name_or_path);
  if (name == "demo") return synthetic_citations();
  if (name == "ppi") {
    return read_ppi(fetch({"ppi", "https://data.dgl.ai/dataset", {"ppi.zip"}}, source) / "ppi.zip");
  }
  if (is_named_dataset(name)) {
    const Published set = {"planetoid", "https://github.com/kimiyoung/planetoid/raw/master/data",
                           planetoid_files(name)};
    return read_planetoid(fetch(set, source), name);
  }
  std::error_code ignored;
  if (fs::exists(name_or_path, ignored)) return read_path(name_or_path);
  require(name.find('/') == std::string::npos, "{} does not exist", name_or_path);
  fail<UsageError>(
      "unknown data set {}; give cora, citeseer, pubmed, ppi, demo (synthetic) or a path",
      excerpt(name_or_path));
}

}  // namespace flashgat
