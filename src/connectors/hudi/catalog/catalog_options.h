#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "config/options.h"
#include "config/url.h"
#include "formats/hive/types.h"
#include "formats/name_template.h"

namespace levada::hudi {

/// How a sink's tables are to appear in a Hive metastore.
struct CatalogOptions {
  /// Of a merge-on-read table: its base files alone, or merged with its logs.
  enum class Views : std::uint8_t { kAll, kReadOptimized, kRealTime };

  void Declare(OptionSet& options);

  /// Fails on options that have no `metastore` to apply to.
  [[nodiscard]] Result<void> Check() const;

  std::optional<Url> address;
  std::optional<NameTemplate> database;
  std::optional<NameTemplate> table;
  bool creates_database = true;
  Views views = Views::kAll;
  bool ro_suffix = true;
  hive::Timestamps timestamps = hive::Timestamps::kTimestamp;
  std::vector<std::string> partition;
};

/// `name` as Hive allows it: in lower case, with `_` for all but letters and digits.
std::string HiveName(std::string_view name);

}  // namespace levada::hudi
