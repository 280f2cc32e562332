#include "connectors/sql/trigger/settings.h"

#include "base/strings.h"
#include "connectors/sql/source/replication.h"
#include "connectors/sql/trigger/phrases.h"

namespace levada::sql::trigger {
namespace {

constexpr std::size_t kTableDigits = 8;

}  // namespace

Result<void> Settings::CheckTriggersFire(Session& session) const {
  if (installer != Installer::kLevada || session.engine() != Engine::kMySql ||
      !LEVADA_TRY(AppliesChanges(session)))
    return {};
  return Fail(ErrorKind::kConfig, "this server is a replica, and the rows that it applies fire no triggers")
      .Hint(
          "capture its source; if the tables are written only here, or on servers that replicate from here, "
          "run `levada triggers install` and set triggers=external");
}

bool Settings::IsOwnLog(std::string_view table) const {
  return table.size() == stem.size() + 1 + kTableDigits && table.starts_with(stem + "_") &&
         FromHex(table.substr(stem.size() + 1));
}

Result<std::vector<Capture>> Settings::FindCaptures(Session& session) const {
  std::vector<Capture> captures;
  for (Relation& table : LEVADA_TRY(subject.selection->Find(session))) {
    const TableName name = table.schema->name;
    if (IsOwnLog(name.table) ||
        (adopted && (adopted->table == name.table || adopted->table == format_as(name))))
      continue;
    if (adopted && table.schema->key.empty()) {
      return Fail(ErrorKind::kConfig, "{} has no key by which to find the rows that {} names", name,
                  adopted->table)
          .Hint("set `key`");
    }
    const TableName log{name.database, fmt::format("{}_{}", stem, Digest(name.table, kTableDigits))};
    captures.push_back({std::move(table), log, adopted.has_value()});
  }
  if (adopted && captures.size() > 1) {
    return Fail(ErrorKind::kConfig, "{} tables are selected, and {} can be the log of only one",
                captures.size(), adopted->table)
        .Hint("name that one in `tables`");
  }
  return captures;
}

}  // namespace levada::sql::trigger
