#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sql/sink/settings.h"
#include "connectors/sql/sink/type.h"

namespace levada::sql {

using Names = std::vector<std::string>;

struct DesignedColumn {
  std::string name;
  Type type;
  std::string attributes;  ///< What follows the type in its definition.
  bool is_key = false;
  std::optional<std::size_t> source;  ///< Nothing for the shard's column and an import time.
  bool is_untyped = false;            ///< The source has had only nulls in it, so it is not made yet.
};

/// The table that a sink makes for a source: one that holds all its values, and keeps its keys apart.
struct Design {
  static Result<Design> For(const Server& server, const SinkSettings& settings, const TableSchema& source,
                            bool are_records);

  [[nodiscard]] const DesignedColumn* Find(std::string_view name) const;

  std::vector<DesignedColumn> columns;
  Names key;
  bool is_key_unique = true;      ///< If not, it is too long for MySQL to index whole.
  std::vector<Names> references;  ///< The columns by which cascades look for rows.
};

/// Whether the columns of `index` begin with `names`.
bool Leads(const Names& names, const Names& index);

/// The most bytes that MySQL gives a column in an index or a row. Nothing if it can index only a prefix.
std::optional<std::size_t> MySqlWidth(const Type& type);

inline constexpr std::size_t kMySqlIndexBytes = 3072;
inline constexpr std::size_t kLongestPostgresName = 63;

}  // namespace levada::sql
