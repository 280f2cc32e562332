#include "connectors/hudi/catalog/catalog_options.h"

#include <algorithm>
#include <set>

#include "base/strings.h"

namespace levada::hudi {
namespace {

Result<void> CheckName(std::string_view name) {
  if (!name.empty() && HiveName(name) == AsciiLower(name)) return {};
  return Fail(ErrorKind::kConfig, "a name in Hive has only letters, digits and underscores");
}

auto TemplateParser(std::optional<NameTemplate>& into) {
  return [&into](std::string_view text) -> Result<void> {
    into = LEVADA_TRY(NameTemplate::Parse(
        text, [](std::string_view value, std::string& name) { name += HiveName(value); }));
    if (into->has_columns()) return Fail(ErrorKind::kConfig, "it may have only {{database}} and {{table}}");
    return CheckName(into->Example());
  };
}

}  // namespace

std::string HiveName(std::string_view name) {
  std::string plain = AsciiLower(name);
  std::ranges::replace_if(plain, [](char c) { return (c < 'a' || c > 'z') && (c < '0' || c > '9'); }, '_');
  return plain;
}

void CatalogOptions::Declare(OptionSet& options) {
  options.AddParsed(
      "metastore", "thrift://HOST:PORT", "",
      [this](std::string_view text) -> Result<void> {
        address = LEVADA_TRY(hive::ParseAddress(text));
        if (address->path.size() <= 1) return {};
        return Fail(ErrorKind::kConfig, "it takes no path")
            .Hint("the names are metastore_database and metastore_table");
      },
      "Keep the tables registered in this Hive metastore. Of several, the first that answers is used.");
  options.AddParsed("metastore_database", "TEMPLATE", "default", TemplateParser(database),
                    "The database there. It may hold `{database}` and `{table}`.");
  options.AddParsed("metastore_table", "TEMPLATE", "", TemplateParser(table),
                    "A table's name there. By default, its own.");
  options.Add("metastore_create_database", &creates_database, "Create that database if need be.");
  options.AddChoice(
      "metastore_views", &views, {"all", "ro", "rt"},
      "For merge-on-read: the base files as NAME_ro and the merged rows as NAME_rt and NAME, or "
      "only one of the two, as NAME.");
  options.Add("metastore_ro_suffix", &ro_suffix, "If not, and with all views, NAME shows the base files.");
  options.AddChoice("metastore_timestamps", &timestamps, {"timestamp", "bigint"},
                    "The type that Hive is given for a timestamp.");
  options.Add("metastore_partition", &partition,
              "The names of Hive's partition keys. By default, the columns of `partition`.");
}

Result<void> CatalogOptions::Check() const {
  if (!address && (database || table || !partition.empty())) {
    return Fail(ErrorKind::kConfig, "the options that start with metastore_ need `metastore`");
  }
  std::set<std::string> seen;
  for (const std::string& name : partition) {
    LEVADA_TRY(CheckName(name).While("metastore_partition '{}'", name));
    if (!seen.insert(HiveName(name)).second)
      return Fail(ErrorKind::kConfig, "metastore_partition has '{}' twice", name);
  }
  return {};
}

}  // namespace levada::hudi
