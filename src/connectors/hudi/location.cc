#include "connectors/hudi/location.h"

#include "connectors/hudi/format/timeline.h"
#include "connectors/hudi/store/storage.h"
#include "connectors/hudi/store/volume.h"
#include "engine/identity.h"

namespace levada::hudi {
namespace {

/// Keeps a name within one directory's name, and out of the hidden ones.
void EscapeName(std::string_view value, std::string& name) {
  for (std::size_t at = 0; at < value.size(); ++at) {
    const auto c = static_cast<unsigned char>(value[at]);
    if (c < ' ' || c == '/' || c == '%' || c == ':' || (c == '.' && at == 0)) {
      name += fmt::format("%{:02X}", c);
    } else {
      name += value[at];
    }
  }
  if (value.empty()) name += '_';
}

}  // namespace

Result<Location> Location::Parse(std::string_view path, std::string_view pipeline) {
  if (path.empty()) return Fail(ErrorKind::kConfig, "a hudi URL needs a path, as in hudi:/lake/{{table}}");
  const std::size_t brace = path.find_first_of("{}");
  if (brace < SplitPath(path).first.size()) {
    return Fail(ErrorKind::kConfig, "a template cannot name the bucket or the host of a table");
  }
  const bool is_one_table = brace == std::string_view::npos;
  const std::size_t root_size = is_one_table ? path.size() : path.rfind('/', brace) + 1;

  Location location(LEVADA_TRY(NameTemplate::Parse(path.substr(root_size), EscapeName)));
  if (location.below_root_.has_columns()) {
    return Fail(ErrorKind::kConfig, "a table's path may have only {{database}} and {{table}}")
        .Hint("spread rows by a column with `partition`");
  }
  location.root_ = LEVADA_TRY(WholePath(path.substr(0, root_size)));
  location.is_one_table_ = is_one_table;
  const std::string home = Join(location.root_, is_one_table ? ".hoodie" : "");
  location.journal_ = Join(Join(home, kOwnDirectory), "pipelines/" + DirectoryNameFor(pipeline));
  return location;
}

std::string Location::PathOf(const TableName& table) const {
  return ResolvePath(root_, below_root_.NameOf(table));
}

}  // namespace levada::hudi
