#include "connectors/sql/sink/type.h"

#include <algorithm>
#include <array>

#include "base/strings.h"

namespace levada::sql {
namespace {

using enum Type::Kind;

struct Known {
  std::string_view name;
  Type::Kind kind;
  int bits = 0;  ///< Of an integer, or of the length of a TEXT or BLOB.
};

constexpr auto kMySqlTypes = std::to_array<Known>({
    {"tinyint", kInteger, 8},
    {"smallint", kInteger, 16},
    {"mediumint", kInteger, 24},
    {"int", kInteger, 32},
    {"bigint", kInteger, 64},
    {"year", kYear},
    {"bit", kBits},
    {"float", kFloat},
    {"double", kDouble},
    {"decimal", kDecimal},
    {"date", kDate},
    {"time", kTime},
    {"datetime", kDateTime},
    {"timestamp", kDateTime},
    {"enum", kEnum},
    {"set", kSet},
    {"char", kText},
    {"varchar", kText},
    {"tinytext", kText, 8},
    {"text", kText, 16},
    {"mediumtext", kText, 24},
    {"longtext", kText},
    {"json", kJson},
    {"binary", kBytes},
    {"varbinary", kBytes},
    {"tinyblob", kBytes, 8},
    {"blob", kBytes, 16},
    {"mediumblob", kBytes, 24},
    {"longblob", kBytes},
    {"uuid", kOther},
    {"inet4", kOther},
    {"inet6", kOther},
});

constexpr auto kPostgresTypes = std::to_array<Known>({
    {"boolean", kInteger, 1},
    {"smallint", kInteger, 16},
    {"integer", kInteger, 32},
    {"bigint", kInteger, 64},
    {"bit", kBits},
    {"real", kFloat},
    {"double precision", kDouble},
    {"numeric", kDecimal},
    {"date", kDate},
    {"time without time zone", kTime},
    {"interval", kTime},
    {"timestamp without time zone", kDateTime},
    {"timestamp with time zone", kDateTime},
    {"character", kText},
    {"character varying", kText},
    {"text", kText},
    {"json", kJson},
    {"jsonb", kJson},
    {"bytea", kBytes},
});

/// By the rules of section 3.1 of SQLite's "Datatypes".
Type::Kind AffinityOf(std::string_view name) {
  if (name.contains("int")) return kNumeric;
  if (name.contains("char") || name.contains("clob") || name.contains("text")) return kText;
  if (name.empty() || name.contains("blob") || name == "any") return kAny;
  return name.contains("real") || name.contains("floa") || name.contains("doub") ? kDouble : kNumeric;
}

void SetRange(Type& type, int bits, bool is_unsigned) {
  type.most = UINT64_MAX >> (64 - bits + (is_unsigned ? 0 : 1));
  type.least = is_unsigned ? 0 : -static_cast<std::int64_t>(type.most) - 1;
}

std::uint64_t DigitsOf(std::uint64_t number) { return std::to_string(number).size(); }

bool HoldsLength(const Type& a, const Type& b) {
  if (a.is_padded && (!b.is_padded || (a.kind == kBytes && a.length != b.length))) return false;
  constexpr int kBytesPerCharacter = 4;
  const std::uint64_t needed = b.length * (a.counts_bytes && !b.counts_bytes ? kBytesPerCharacter : 1);
  return a.length == 0 || (b.length != 0 && a.length >= needed);
}

}  // namespace

Type Type::Parse(const Server& server, std::string_view sql, std::vector<std::string> labels) {
  Type type{.sql = std::string(sql), .name = AsciiLower(sql), .labels = std::move(labels)};
  if (server.is_sqlite()) {
    type.kind = AffinityOf(type.name);
    return type;
  }
  std::vector<std::string_view> arguments;
  const std::size_t open = sql.find('(');
  if (const std::size_t close = sql.rfind(')'); open < close && close != std::string_view::npos) {
    arguments = SplitList(sql.substr(open + 1, close - open - 1), ',');
    type.name.erase(open, close - open + 1);
  }
  const auto argument = [&](std::size_t i) {
    return i < arguments.size() ? ParseNumber<int>(arguments[i]) : std::nullopt;
  };

  const std::string name = server.is_mysql() ? type.name.substr(0, type.name.find(' ')) : type.name;
  const auto types = server.is_mysql() ? std::span<const Known>(kMySqlTypes) : std::span(kPostgresTypes);
  const auto known = std::ranges::find(types, name, &Known::name);
  if (known == types.end()) {
    if (server.is_mysql()) type.kind = kBytes;  // Geometries and vectors.
    return type;
  }
  type.kind = server.is_mariadb && known->kind == kJson ? kText : known->kind;
  if (type.kind == kInteger) {
    SetRange(type, known->bits, known->bits == 1 || type.name.contains("unsigned"));
  } else if (type.kind == kYear) {
    type.most = 2155;
  } else if (type.kind == kTime || type.kind == kDateTime) {
    type.scale = argument(0).value_or(server.is_mysql() ? 0 : 6);
  } else if (type.kind != kEnum && type.kind != kSet) {
    type.counts_bytes = known->bits != 0;
    type.length = type.counts_bytes ? (1U << known->bits) - 1 : argument(0).value_or(0);
    type.scale = type.kind == kDecimal && type.length != 0 ? argument(1).value_or(0) : argument(1);
    type.is_padded = name == "char" || name == "character" || name == "binary";
    if (type.kind == kBits) SetRange(type, std::clamp<int>(type.length, 1, 64), /*is_unsigned=*/true);
  }
  return type;
}

bool Type::Holds(const Type& other) const {
  const bool is_same_kind = kind == other.kind;
  switch (kind) {
    case kInteger:
    case kBits:
      return (other.kind == kInteger || other.kind == kBits || other.kind == kYear) && least <= other.least &&
             most >= other.most;
    case kFloat:
    case kDouble:
      return (is_same_kind || other.kind == kFloat) &&
             (!scale || (scale == other.scale && length >= other.length));
    case kDecimal: {
      if (!is_same_kind && other.kind != kInteger) return false;
      if (length == 0) return true;
      if (!is_same_kind) return scale >= 0 && length >= DigitsOf(other.most) + *scale;
      return other.length != 0 && scale >= other.scale && length + *other.scale >= other.length + *scale;
    }
    case kTime:
    case kDateTime:
      return name == other.name && scale >= other.scale;
    case kEnum:
    case kSet:
      return is_same_kind && std::ranges::all_of(other.labels, [&](const std::string& label) {
               return std::ranges::contains(labels, label);
             });
    case kText:
      if (other.kind == kEnum || other.kind == kSet || other.kind == kJson) return length == 0;
      return is_same_kind && HoldsLength(*this, other);
    case kBytes:
      return is_same_kind && HoldsLength(*this, other);
    case kJson:
      return is_same_kind;
    case kAny:
      return true;
    default:
      return is_same_kind && (kind != kOther || sql == other.sql);
  }
}

}  // namespace levada::sql
