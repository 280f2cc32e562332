#include "formats/record_template.h"

#include <fmt/ranges.h>
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/strings.h"
#include "config/spelling.h"
#include "formats/template_pieces.h"

namespace levada {
namespace {

using Kind = RecordTemplate::Kind;
using Shape = Setting::Shape;

/// In the order of Kind, from kBefore.
constexpr auto kFields = std::to_array<std::string_view>(
    {"before",        "after",          "row",    "key",         "changed_before",
     "changed_after", "changed_names",  "op",     "database",    "table",
     "file",          "gtid",           "offset", "row_index",   "server_id",
     "thread_id",     "transaction_id", "time",   "commit_time", "now"});
static_assert(kFields.size() == std::to_underlying(Kind::kNow) - std::to_underlying(Kind::kBefore) + 1);

constexpr auto kUnits = std::to_array<std::pair<std::string_view, std::int64_t>>(
    {{":s", 1'000'000'000}, {":ms", 1'000'000}, {":us", 1'000}, {":ns", 1}});

/// Reads what stands between braces.
Result<RecordTemplate> ParseField(std::string_view field) {
  const std::string_view name = field.substr(0, field.find_first_of(".:"));
  const auto* known = std::ranges::find(kFields, name);
  if (known == kFields.end()) {
    Error error = Fail(ErrorKind::kConfig, "unknown field {{{}}}", name);
    if (const auto nearest = NearestSpelling(name, kFields)) {
      return std::move(error).Hint("did you mean {{{}}}?", *nearest);
    }
    return std::move(error).Hint("a column is {{row.NAME}}, and the fields are: {}",
                                 fmt::join(kFields, ", "));
  }
  RecordTemplate node{.kind =
                          static_cast<Kind>(std::to_underlying(Kind::kBefore) + (known - kFields.begin()))};

  const std::string_view detail = field.substr(name.size());
  const auto* unit = std::ranges::find(kUnits, detail, [](const auto& entry) { return entry.first; });
  if (node.kind <= Kind::kRow && detail.size() > 1 && detail.starts_with('.')) {
    node.text = detail.substr(1);
  } else if (node.kind >= Kind::kTime && unit != kUnits.end()) {
    node.unit_nanoseconds = unit->second;
  } else if (!detail.empty()) {
    return Fail(ErrorKind::kConfig, "{{{}}} takes no '{}'", name, detail)
        .Hint("before, after and row take .COLUMN, and times take :s, :ms, :us or :ns");
  }
  return node;
}

/// Whether `text` is a JSON number, string, true, false or null, with no space round it.
bool IsJsonScalar(std::string_view text) {
  if (text.empty() || text.front() == '{' || text.front() == '[' || text != TrimSpace(text)) return false;
  simdjson::dom::parser parser;
  return parser.parse(simdjson::padded_string(text)).error() == simdjson::SUCCESS;
}

Result<RecordTemplate> ParseText(std::string_view text) {
  if (IsJsonScalar(text)) return RecordTemplate{.kind = Kind::kJson, .text = std::string(text)};

  std::vector<RecordTemplate> pieces;
  for (TemplatePiece& piece : LEVADA_TRY(SplitTemplate(text))) {
    if (piece.is_field) {
      pieces.push_back(LEVADA_TRY(ParseField(piece.text)));
    } else {
      pieces.push_back({.kind = Kind::kText, .text = std::move(piece.text)});
    }
  }

  if (pieces.size() == 1 && pieces.front().kind != Kind::kText) return std::move(pieces.front());
  if (std::ranges::any_of(pieces, [](const RecordTemplate& piece) {
        return piece.kind >= Kind::kBefore && piece.kind < Kind::kOp;
      })) {
    return Fail(ErrorKind::kConfig, "a row or a column must be the whole value, with no text beside it");
  }
  return RecordTemplate{.kind = Kind::kString, .children = std::move(pieces)};
}

/// YAML reads a field that is not in quotes as a map with one key and no value.
bool IsUnquotedField(const Setting& setting) {
  if (setting.shape != Shape::kMap || setting.children.size() != 1) return false;
  const Setting& only = setting.children.front();
  return only.shape == Shape::kNothing && ParseField(only.key).has_value();
}

}  // namespace

Result<RecordTemplate> RecordTemplate::Parse(const Setting& setting) {
  if (setting.shape == Shape::kNothing) return RecordTemplate{.kind = Kind::kJson, .text = "null"};
  if (setting.shape == Shape::kText) return ParseText(setting.text);
  if (IsUnquotedField(setting)) {
    return Fail(ErrorKind::kConfig, "YAML takes {{{}}} for a map", setting.children.front().key)
        .Hint("put it in quotes");
  }
  RecordTemplate node{.kind = setting.shape == Shape::kMap ? Kind::kObject : Kind::kArray};
  for (const Setting& child : setting.children) {
    const std::string_view place = node.kind == Kind::kObject ? std::string_view(child.key) : "an item";
    node.children.push_back(LEVADA_TRY(Parse(child).While("{}", place)));
    node.children.back().name = child.key;
  }
  return node;
}

RecordTemplate RecordTemplate::FiveFields() {
  return {.children = {{Kind::kDatabase, "db"},
                       {Kind::kTable, "tableName"},
                       {Kind::kBefore, "before"},
                       {Kind::kAfter, "after"},
                       {Kind::kOp, "op"}}};
}

bool RecordTemplate::Has(Kind wanted) const {
  return kind == wanted ||
         std::ranges::any_of(children, [&](const RecordTemplate& child) { return child.Has(wanted); });
}

}  // namespace levada
