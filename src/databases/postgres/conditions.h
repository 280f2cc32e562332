#pragma once

#include <fmt/format.h>

#include <string>
#include <string_view>

namespace levada::postgres {

/// A condition: that a crash of the server would empty the table whose oid the expression `table` gives, or
/// one of its partitions.
inline std::string IsUnlogged(std::string_view table) {
  return fmt::format(
      "EXISTS (SELECT FROM pg_class part WHERE part.relpersistence = 'u' AND part.relkind = 'r'"
      " AND part.oid IN (SELECT {0}::oid UNION SELECT relid::oid FROM pg_partition_tree({0})))",
      table);
}

}  // namespace levada::postgres
