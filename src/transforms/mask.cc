#include <openssl/hmac.h>
#include <openssl/sha.h>
#include <simdutf.h>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <ranges>

#include "base/log.h"
#include "base/strings.h"
#include "formats/value_writer.h"
#include "model/records.h"
#include "transforms/columns.h"
#include "transforms/exact.h"
#include "transforms/step.h"

namespace levada::transforms {
namespace {

enum class Method : std::uint8_t { kRedact, kHash, kClear };

constexpr std::int64_t kMostKept = 1000;

/// Reads a column's values as the text that SELECT shows, so that equal values of two types mask alike.
class TextReader {
 public:
  TextReader(const TableRows& rows, std::size_t column)
      : column_(rows.schema->columns[column]), view_(ColumnView::Of(rows, column)), writer_(column_, utc_) {}

  /// Nothing for NULL or an absent value. Valid until the next call.
  std::optional<std::string_view> At(std::size_t image) {
    using enum ValueType;
    const bool has_value = view_.HasValue(image);
    if (!has_value && !view_.NoteAt(image).is_invalid_date()) return std::nullopt;
    if (std::ranges::contains(std::array{kText, kSet, kJson, kEnum}, column_.type))
      return TextAt(column_, view_, image);
    if (column_.is_body && has_value) {
      const std::string_view body = view_.BytesAt(image);
      if (simdutf::validate_utf8(body.data(), body.size())) return body;
    }
    json_.Truncate(0);
    char* at = json_.Reserve(writer_.room());
    json_.EndAt(has_value ? writer_.Write(json_, at, view_, image)
                          : writer_.WriteNote(at, view_.NoteAt(image)));
    return json_.view().starts_with('"') ? json_.view().substr(1, json_.size() - 2) : json_.view();
  }

  [[nodiscard]] Note NoteAt(std::size_t image) const { return view_.NoteAt(image); }

 private:
  const Column& column_;
  ColumnView view_;
  TimeZone utc_;
  ValueWriter writer_;
  ByteBuffer json_;
};

bool StartsCharacter(char byte) { return (byte & 0xC0) != 0x80; }

/// Where character number `count` of `text` starts, or its end.
std::size_t OffsetOfCharacter(std::string_view text, std::int64_t count) {
  const auto found =
      std::ranges::find_if(text, [&](char byte) { return StartsCharacter(byte) && count-- == 0; });
  return found - text.begin();
}

/// A table tells only of its own foreign keys, so a mask follows one from a column that it names, and no
/// second. This notices a second, whichever table comes first. Safe to call from many threads.
class ReferenceChains {
 public:
  /// Notes that the mask hides `table.column` only for what it refers to.
  Result<void> AddHidden(const TableName& table, const std::string& column) {
    return Add(table, column, [](Link& link) { link.is_hidden = true; });
  }

  /// Notes that `shown` refers to `table.column`.
  Result<void> AddShown(std::string shown, const TableName& table, const std::string& column) {
    return Add(table, column, [&](Link& link) { link.shown_by = std::move(shown); });
  }

 private:
  struct Link {
    bool is_hidden = false;
    std::string shown_by;
  };

  Result<void> Add(const TableName& table, const std::string& column,
                   const std::function<void(Link&)>& note) {
    const std::scoped_lock lock(mutex_);
    Link& link = links_[{table, AsciiLower(column)}];
    note(link);
    if (!link.is_hidden || link.shown_by.empty()) return {};
    return Fail(ErrorKind::kConfig, "{} would be shown, and has the values of the masked {}.{}",
                link.shown_by, table, column)
        .Hint("have `tables` and `columns` name the latter too");
  }

  std::mutex mutex_;
  std::map<std::pair<TableName, std::string>, Link> links_;
};

class Mask final : public Step {
 public:
  void Declare(OptionSet& options) override {
    options.Add("columns", &columns_, "The columns to hide. Wildcards work.");
    options.AddChoice("method", &method_, {"redact", "hash", "clear"},
                      "Write `****`, a keyed hash, or NULL in place of each value.");
    options.Add("secret", &secret_, "The key of `hash`.");
    options.AddInteger("keep_first", &keep_first_, 0, kMostKept,
                       "Characters that `redact` leaves at the start.");
    options.AddInteger("keep_last", &keep_last_, 0, kMostKept, "Characters that `redact` leaves at the end.");
    options.Add("optional", &optional_,
                "Whether a table may lack a column that is named here, with a warning.");
  }

  Result<void> Prepare() override {
    if (columns_.empty()) return MissingOption("columns");
    if (method_ == Method::kHash && secret_.text.empty()) {
      return MissingOption("secret").Hint("without one, anybody could find a value by hashing guesses");
    }
    if (method_ != Method::kHash && !secret_.text.empty()) {
      return Fail(ErrorKind::kConfig, "`secret` is only for `method: hash`");
    }
    if (method_ != Method::kRedact && keep_first_ + keep_last_ > 0) {
      return Fail(ErrorKind::kConfig, "`keep_first` and `keep_last` are only for `method: redact`");
    }
    return {};
  }

  [[nodiscard]] Fate FateOf(const std::string& column) const override {
    if (!MatchesAny(columns_, column)) return {column};
    return {column, method_ == Method::kHash ? Fate::Effect::kHashed : Fate::Effect::kLost};
  }

  [[nodiscard]] bool masks() const override { return true; }

  /// A column that refers to a masked one holds the same secrets.
  [[nodiscard]] Fate FateIn(const TableSchema& schema, const std::string& column) const override {
    for (const ForeignKey& key : schema.foreign_keys) {
      for (std::size_t i = 0; i < std::min(key.columns.size(), key.parent_columns.size()); ++i) {
        if (!EqualsIgnoringCase(key.columns[i], column)) continue;
        const Fate parent = FateAt(key.parent, key.parent_columns[i]);
        if (parent.hidden()) return {column, parent.effect};
      }
    }
    return FateAt(schema.name, column);
  }

  /// Any table may refer to a masked column, or have one that `tables` was meant to cover.
  [[nodiscard]] bool Touches(const TableSchema& /*schema*/) const override { return true; }

  Result<TablePlan> Compile(const TableSchema& schema) const override {
    if (scope.Selects(schema.name)) {
      for (const std::string& pattern : columns_) {
        const auto matched = MatchColumns(schema.columns, {&pattern, 1}, false);
        if (matched) continue;
        if (!optional_) return matched.error();
        log::Warn("mask: {} has no column '{}'", schema.name, pattern);
      }
      if (const auto body = records::FindBody(schema); body && !FateOf(schema.columns[*body].name).hidden()) {
        return Fail(ErrorKind::kConfig, "{} would be shown whole, with all that was taken from it",
                    schema.columns[*body].name)
            .Hint("drop it with `select` before the mask, or hide that part of it with `replace`");
      }
    } else if (!scope.Excludes(schema.name)) {
      for (const Column& column : schema.columns) {
        if (!FateOf(column.name).hidden() || FateIn(schema, column.name).hidden()) continue;
        if (const auto meant = scope.NearMiss(schema.name)) {
          return Fail(ErrorKind::kConfig, "its column {} would be shown, since `tables` says {}", column.name,
                      *meant)
              .Hint("mend that name, or `exclude` this table if it is meant to be shown");
        }
        log::Warn(
            "mask: {}.{} is shown, since `tables` does not match its table; `exclude` it if that is meant",
            schema.name, column.name);
      }
    }
    LEVADA_TRY(CheckReferences(schema));
    return CompilePart(schema);
  }

  [[nodiscard]] TablePlan CompilePart(const TableSchema& schema) const override {
    Layout layout = Layout::Of(schema);
    std::vector<std::size_t> masked;
    std::vector<Column> made;
    for (std::size_t i = 0; i < schema.columns.size(); ++i) {
      if (!FateIn(schema, schema.columns[i].name).hidden()) continue;
      layout.columns[i] = Masked(schema.columns[i]);
      layout.sources[i] = {.made = true, .index = made.size()};
      made.push_back(layout.columns[i]);
      masked.push_back(i);
    }
    if (masked.empty()) return TablePlan::Carrying(std::move(layout));
    return {
        std::move(layout.columns),
        [this, masked, sources = std::move(layout.sources), made = TableSchema::Make({}, std::move(made))](
            const TableRows& rows, Runs runs, const SchemaPtr& output) -> Result<Transformed> {
          const TableRows hidden = LEVADA_TRY(Hide(rows, runs, masked, made));
          return Transformed{Combine(rows, hidden, sources, output)};
        }};
  }

 private:
  Result<void> CheckReferences(const TableSchema& schema) const {
    for (const ForeignKey& key : schema.foreign_keys) {
      for (const auto& [column, parent_column] : std::views::zip(key.columns, key.parent_columns)) {
        if (!FateIn(schema, column).hidden()) {
          LEVADA_TRY(chains_.AddShown(fmt::format("{}.{}", schema.name, column), key.parent, parent_column));
        } else if (!FateAt(schema.name, column).hidden()) {
          LEVADA_TRY(chains_.AddHidden(schema.name, column));
        }
      }
    }
    return {};
  }

  [[nodiscard]] Column Masked(Column column) const {
    if (method_ == Method::kClear) {
      column.nullable = true;
      return column;
    }
    Column text = NewColumn(column.name, ValueType::kText);
    text.nullable = column.nullable;
    if (method_ == Method::kHash) text.source_type = fmt::format("char({})", 2 * SHA256_DIGEST_LENGTH);
    return text;
  }

  Result<TableRows> Hide(const TableRows& rows, Runs runs, std::span<const std::size_t> masked,
                         const SchemaPtr& made) const {
    std::vector<bool> live(rows.size());
    for (const LiveImage& image : LiveImages(runs)) live[image.image] = true;
    RowsBuilder builder(made, rows.size());
    while (builder.size() < rows.size()) builder.AddImage();

    for (std::size_t i = 0; i < masked.size(); ++i) {
      TextReader reader(rows, masked[i]);
      ColumnBuilder& column = builder.columns()[i];
      for (std::size_t image = 0; image < rows.size(); ++image) {
        const auto text = live[image] && method_ != Method::kClear ? reader.At(image) : std::nullopt;
        if (!text) {
          column.SetNote(image, reader.NoteAt(image).is_absent() ? Note::Absent() : Note());
        } else {
          column.SetBytes(image, method_ == Method::kHash ? Hash(*text) : Redact(*text));
        }
      }
    }
    return Finish(std::move(builder));
  }

  [[nodiscard]] std::string Hash(std::string_view text) const {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    LEVADA_CHECK(HMAC(EVP_sha256(), secret_.text.data(), static_cast<int>(secret_.text.size()),
                      reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data(),
                      nullptr) != nullptr);
    return ToHex({reinterpret_cast<const char*>(digest.data()), digest.size()});
  }

  [[nodiscard]] std::string Redact(std::string_view text) const {
    const std::int64_t length = std::ranges::count_if(text, StartsCharacter);
    if (length <= keep_first_ + keep_last_) return "****";
    return fmt::format("{}****{}", text.substr(0, OffsetOfCharacter(text, keep_first_)),
                       text.substr(OffsetOfCharacter(text, length - keep_last_)));
  }

  std::vector<std::string> columns_;
  Method method_ = Method::kRedact;
  Secret secret_;
  std::int64_t keep_first_ = 0;
  std::int64_t keep_last_ = 0;
  bool optional_ = false;
  mutable ReferenceChains chains_;
};

}  // namespace

std::unique_ptr<Step> MakeMask() { return std::make_unique<Mask>(); }

}  // namespace levada::transforms
