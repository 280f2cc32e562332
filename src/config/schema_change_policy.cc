#include "config/schema_change_policy.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "config/options.h"

namespace levada {
namespace {

using enum ChangeKind;

constexpr auto kKindNames =
    std::to_array<std::string_view>({"add_column", "drop_column", "rename_column", "change_type",
                                     "change_key", "rename_table", "drop_table", "truncate"});

/// Rows would overwrite each other under a key that is no longer unique, or lose their history with a name.
bool CanBeWithheld(ChangeKind kind) { return kind != kChangeKey && kind != kRenameTable; }

Result<std::set<ChangeKind>> ReadKinds(const Setting& setting) {
  const std::vector<std::string> names = LEVADA_TRY(ListOf(setting));
  std::set<ChangeKind> kinds;
  for (const std::string& name : names) {
    const auto* const found = std::ranges::find(kKindNames, name);
    if (found == kKindNames.end()) {
      return Fail(ErrorKind::kConfig, "'{}' is not a kind of change", name)
          .Hint("the kinds are: {}", fmt::join(kKindNames, ", "));
    }
    kinds.insert(static_cast<ChangeKind>(found - kKindNames.begin()));
  }
  return kinds;
}

}  // namespace

std::string_view format_as(ChangeKind kind) { return kKindNames.at(static_cast<std::size_t>(kind)); }

void SchemaChangePolicy::Declare(OptionSet& options) {
  const auto include = [this](const Setting& setting) -> Result<void> {
    included = LEVADA_TRY(ReadKinds(setting));
    return {};
  };
  const auto exclude = [this](const Setting& setting) -> Result<void> {
    excluded = LEVADA_TRY(ReadKinds(setting));
    const auto impossible = std::ranges::find_if_not(excluded, CanBeWithheld);
    if (impossible == excluded.end()) return {};
    return Fail(ErrorKind::kConfig, "{} cannot be withheld, since the rows after it would be wrong",
                *impossible)
        .Hint("set schema_changes=stop to be told of it");
  };
  options.AddChoice("schema_changes", &mode, {"follow", "stop", "lenient", "ignore"},
                    "What to do when a table changes: pass it on, stop before it, keep old columns and rows "
                    "while adding new ones, or keep the first shape.");
  options.AddNested(
      "include_changes", "LIST", "", include,
      fmt::format("Kinds of change to follow under any policy: {}.", fmt::join(kKindNames, ", ")));
  options.AddNested("exclude_changes", "LIST", "", exclude, "Kinds of change to withhold under any policy.");
  options.Add("accept_changes", &accepted, "Single changes to go past, by the names that stops gave them.");
}

bool SchemaChangePolicy::Withholds(ChangeKind kind) const {
  if (excluded.contains(kind)) return true;
  if (included.contains(kind)) return false;
  if (mode == Mode::kLenient) return kind == kDropColumn || kind == kDropTable || kind == kTruncate;
  return mode == Mode::kIgnore && CanBeWithheld(kind);
}

bool SchemaChangePolicy::StopsAt(ChangeKind kind) const {
  return mode == Mode::kStop && !included.contains(kind) && !excluded.contains(kind);
}

bool SchemaChangePolicy::splits_renames() const {
  return mode == Mode::kLenient && !included.contains(kRenameColumn) && !excluded.contains(kRenameColumn);
}

bool SchemaChangePolicy::reshapes() const {
  return splits_renames() ||
         std::ranges::any_of(std::array{kAddColumn, kDropColumn, kRenameColumn, kChangeType},
                             [this](ChangeKind kind) { return Withholds(kind); });
}

}  // namespace levada
