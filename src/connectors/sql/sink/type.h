#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/sql/sink/server.h"

namespace levada::sql {

/// What a column of the target can hold.
struct Type {
  enum class Kind : std::uint8_t {
    kInteger,
    kYear,
    kBits,
    kFloat,
    kDouble,
    kDecimal,
    kDate,
    kTime,
    kDateTime,
    kEnum,
    kSet,
    kText,
    kJson,
    kBytes,
    kNumeric,  ///< SQLite's affinity that turns text into a number where it can.
    kAny,      ///< SQLite's lack of affinity.
    kOther,    ///< Only the server can judge the text of a value.
  };

  /// Of a type as the server's catalog spells it. `labels` are those of an ENUM or a SET.
  static Type Parse(const Server& server, std::string_view sql, std::vector<std::string> labels = {});

  /// Whether every value of `other` is one of this type too.
  [[nodiscard]] bool Holds(const Type& other) const;

  [[nodiscard]] bool is_string() const { return kind == Kind::kText || kind == Kind::kBytes; }

  Kind kind = Kind::kOther;
  std::string sql;
  std::string name;  ///< In lower case, without arguments: "timestamp with time zone", "int unsigned".
  std::int64_t least = 0;
  std::uint64_t most = 0;
  std::uint64_t length = 0;  ///< In digits, bits, characters or bytes. 0 for no limit.
  std::optional<int> scale;
  bool counts_bytes = false;  ///< The length of text is in bytes.
  bool is_padded = false;     ///< CHAR and BINARY.
  std::vector<std::string> labels;
};

}  // namespace levada::sql
