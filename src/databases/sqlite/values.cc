#include "databases/sqlite/values.h"

#include <simdutf.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "base/strings.h"
#include "databases/relations.h"
#include "model/decimal_text.h"
#include "model/source_types.h"

namespace levada::sqlite {
namespace {

using enum ValueType;

/// The source type of a column that was declared with none.
constexpr std::string_view kUntyped = "any";

enum class Affinity : std::uint8_t { kInteger, kText, kNone, kReal, kNumeric };

/// SQLite's own rules, for a type in lower case.
Affinity AffinityOf(std::string_view type) {
  if (type.contains("int")) return Affinity::kInteger;
  if (type.contains("char") || type.contains("clob") || type.contains("text")) return Affinity::kText;
  if (type.contains("blob") || type == kUntyped) return Affinity::kNone;
  if (type.contains("real") || type.contains("floa") || type.contains("doub")) return Affinity::kReal;
  return Affinity::kNumeric;
}

/// For DECIMAL or NUMERIC with a precision.
std::optional<Column> DecimalOf(std::string_view type) {
  constexpr int kMostDigits = 76;
  const std::size_t open = type.find('(');
  const std::string_view name = TrimSpace(type.substr(0, open));
  if ((name != "decimal" && name != "numeric") || open == std::string_view::npos || !type.ends_with(')'))
    return std::nullopt;
  const std::vector<std::string_view> numbers = SplitList(type.substr(open + 1, type.size() - open - 2), ',');
  const int precision = numbers.empty() ? 0 : ParseNumber<int>(numbers[0]).value_or(0);
  const int scale = numbers.size() < 2 ? 0 : ParseNumber<int>(numbers[1]).value_or(-1);
  if (precision < 1 || precision > kMostDigits || scale < 0 || scale > precision) return std::nullopt;
  return Column{.type = kDecimal,
                .precision = precision,
                .scale = scale,
                .source_type = fmt::format("decimal({},{})", precision, scale)};
}

/// The fewest digits that read back as `value`, and never those of an integer.
std::string RealText(double value) {
  if (std::isinf(value)) return value < 0 ? "-9e999" : "9e999";
  std::string text = fmt::to_string(value);
  return text.find_first_of(".e") == std::string::npos ? text + ".0" : text;
}

std::string_view BytesOf(sqlite3_value* value, int kind) {
  const void* bytes = kind == SQLITE_BLOB ? sqlite3_value_blob(value) : sqlite3_value_text(value);
  return {static_cast<const char*>(bytes), static_cast<std::size_t>(sqlite3_value_bytes(value))};
}

/// Every digit of a number, with zeros up to `scale` after the point.
std::string DecimalText(sqlite3_value* value, int kind, std::size_t scale) {
  std::array<char, 400> digits{};
  const auto written = kind == SQLITE_INTEGER
                           ? std::to_chars(digits.begin(), digits.end(), sqlite3_value_int64(value))
                           : std::to_chars(digits.begin(), digits.end(), sqlite3_value_double(value),
                                           std::chars_format::fixed);
  std::string text(digits.begin(), written.ptr);
  if (scale == 0) return text;
  if (!text.contains('.')) text += '.';
  text.resize(std::max(text.size(), text.find('.') + 1 + scale), '0');
  return text;
}

struct ColumnPlan {
  const Column* column;
  std::size_t width;
  bool is_key;
};

class SqliteScan final : public sql::Scan {
 public:
  SqliteScan(Connection& connection, Prepared statement, SchemaPtr schema)
      : connection_(connection), statement_(std::move(statement)), schema_(std::move(schema)) {
    for (const Column& column : schema_->columns)
      plans_.emplace_back(&column, FixedWidth(column), std::ranges::contains(schema_->key, plans_.size()));
  }

  Result<std::optional<sql::Fetched>> Next(std::size_t bytes) override {
    constexpr std::size_t kFirstCapacity = 16;
    RowsBuilder builder(schema_, kFirstCapacity);
    size_ = 0;
    while (statement_ && (builder.size() == 0 || size_ < bytes)) {
      if (!LEVADA_TRY(connection_.Step(statement_.get()))) {
        statement_.reset();
        break;
      }
      if (builder.size() == builder.capacity()) builder.Reserve(4 * builder.size());
      LEVADA_TRY(ReadRow(builder));
    }
    if (builder.size() == 0) return std::nullopt;
    last_ = std::move(builder).Finish();
    return sql::Fetched{last_.size(), sql::WeightOfFetched(size_),
                        [rows = last_]() -> Result<TableRows> { return rows; }};
  }

  Result<TableRows> Last() override { return last_; }

 private:
  Result<void> ReadRow(RowsBuilder& builder) {
    const std::size_t image = builder.AddImage();
    for (std::size_t i = 0; i < plans_.size(); ++i) {
      sqlite3_value* value = sqlite3_column_value(statement_.get(), static_cast<int>(i));
      const int kind = sqlite3_value_type(value);
      size_ += sizeof(std::int64_t);
      if (kind == SQLITE_NULL && plans_[i].column->nullable) {
        builder.columns()[i].SetNull(image);
      } else if (!Store(plans_[i], value, kind, builder.columns()[i], image)) {
        return Unfit(i, kind);
      }
    }
    return {};
  }

  /// Whether the column can hold the value.
  bool Store(const ColumnPlan& plan, sqlite3_value* value, int kind, ColumnBuilder& out, std::size_t image) {
    const Column& column = *plan.column;
    const bool is_number = kind == SQLITE_INTEGER || kind == SQLITE_FLOAT;
    const auto set = [&](auto number) {
      out.Set(image, number);
      return true;
    };
    const auto set_bytes = [&](std::string_view bytes) {
      out.SetBytes(image, bytes);
      size_ += bytes.size();
      return true;
    };
    switch (column.type) {
      case kInt8:
        return kind == SQLITE_INTEGER && (sqlite3_value_int64(value) & ~1LL) == 0 &&
               set(static_cast<std::int8_t>(sqlite3_value_int(value)));
      case kInt64:
        return kind == SQLITE_INTEGER && set(sqlite3_value_int64(value));
      case kDouble:
        return kind == SQLITE_FLOAT && set(sqlite3_value_double(value));
      case kDecimal:
        return is_number &&
               StoreDecimalText(column, plan.width,
                                DecimalText(value, kind, static_cast<std::size_t>(column.scale.value_or(0))),
                                out, image);
      case kBytes:
        // As bytes, text would no longer find its row.
        return (kind == SQLITE_BLOB || (kind == SQLITE_TEXT && !plan.is_key)) &&
               set_bytes(BytesOf(value, kind));
      default:
        if (kind == SQLITE_FLOAT) return set_bytes(RealText(sqlite3_value_double(value)));
        if (kind != SQLITE_TEXT && kind != SQLITE_INTEGER) return false;
        const std::string_view text = BytesOf(value, kind);
        const bool is_ambiguous = plan.is_key && kind == SQLITE_TEXT && StandsForNumber(column, text);
        return !is_ambiguous && simdutf::validate_utf8(text.data(), text.size()) && set_bytes(text);
    }
  }

  [[nodiscard]] Error Unfit(std::size_t column, int kind) const {
    const Column& unfit = schema_->columns[column];
    if (kind == SQLITE_NULL)
      return Fail(ErrorKind::kBadData, "key column '{}' of {} holds a NULL", unfit.name, schema_->name);
    if (kind != SQLITE_BLOB && unfit.type != kText)
      return sql::TextColumns::Unfit(*schema_, column,
                                     kind == SQLITE_TEXT ? "text" : "a number that does not fit");
    return Fail(ErrorKind::kBadData, "column '{}' of {}, which is {}, holds {}", unfit.name, schema_->name,
                unfit.source_type,
                kind == SQLITE_BLOB ? "a blob"
                                    : "text that is not UTF-8, or a key that cannot be told from a number")
        .Hint("mend the row, or read it by a query that has CAST({} AS BLOB)",
              sql::QuoteName(sql::Engine::kSqlite, unfit.name));
  }

  Connection& connection_;
  Prepared statement_;  ///< Null once it has ended, and with it its lock.
  SchemaPtr schema_;
  std::vector<ColumnPlan> plans_;
  std::size_t size_ = 0;
  TableRows last_;
};

}  // namespace

Column ColumnOf(std::string_view declared_type, bool as_text) {
  const std::string type = AsciiLower(declared_type.empty() ? kUntyped : declared_type);
  const Affinity affinity = AffinityOf(type);
  if (affinity == Affinity::kNone && (as_text || type == kUntyped))
    return {.source_type = std::string(kUntyped)};
  if (!as_text) {
    if (affinity == Affinity::kInteger) return {.type = kInt64, .source_type = "bigint"};
    if (affinity == Affinity::kReal) return {.type = kDouble, .source_type = "double"};
    if (affinity == Affinity::kNone) return {.type = kBytes, .source_type = "blob"};
    if (type == "bool" || type == "boolean")
      return {.type = kInt8, .source_type = std::string(source_types::kBoolean)};
    if (std::optional<Column> decimal = DecimalOf(type)) return *std::move(decimal);
  }
  return {.source_type = "text"};
}

bool StandsForNumber(const Column& column, std::string_view text) {
  if (column.source_type != kUntyped) return false;
  if (const auto integer = ParseNumber<std::int64_t>(text)) return std::to_string(*integer) == text;
  const std::optional<double> real = ParseNumber<double>(text);
  return real && std::isfinite(*real) && RealText(*real) == text;
}

std::unique_ptr<sql::Scan> MakeScan(Connection& connection, Prepared statement, SchemaPtr schema) {
  return std::make_unique<SqliteScan>(connection, std::move(statement), std::move(schema));
}

}  // namespace levada::sqlite
