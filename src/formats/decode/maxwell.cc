#include <utility>

#include "formats/decode/changes.h"

namespace levada::decode {
namespace {

using enum ErrorKind;

/// Those of a key such as {"database":"shop","table":"orders","pk.id":1}.
std::vector<std::string> KeyColumns(std::string_view json) {
  constexpr std::string_view kPrefix = "pk.";
  std::vector<std::string> names;
  if (json.empty()) return names;
  const JsonObject key = JsonObject::Parse(json).value_or({});
  for (const auto& [name, value] : key.members) {
    if (name.starts_with(kPrefix)) names.push_back(name.substr(kPrefix.size()));
  }
  return names;
}

Result<Notice> Open(const JsonObject& message, std::string_view key) {
  const std::string type = message.Text("type").value_or("");
  if (type.starts_with("table-") || type.starts_with("database-") || type == "bootstrap-start" ||
      type == "bootstrap-complete" || type == "heartbeat") {
    return Notice();
  }
  Notice notice{.kind = Notice::Kind::kRows,
                .table = {message.Text("database").value_or(""), message.Text("table").value_or("")},
                .time = InstantOf(message.Integer("ts"), std::chrono::seconds(1))};
  notice.key = LEVADA_TRY(message.Texts("primary_key_columns"));
  if (notice.key.empty()) notice.key = KeyColumns(key);
  if (type == "bootstrap-insert") {
    notice.op = Op::kRead;
  } else if (type == "update" || type == "delete") {
    notice.op = type == "update" ? Op::kUpdate : Op::kDelete;
  } else if (type != "insert") {
    return Fail(kBadData, "not Maxwell's: its type is none of insert, update, delete and bootstrap-insert");
  }
  JsonObject data = LEVADA_TRY(JsonObject::Parse(message.Get("data").value_or("null")).While("data"));
  if (notice.op == Op::kUpdate) {
    const JsonObject old = LEVADA_TRY(JsonObject::Parse(message.Get("old").value_or("{}")).While("old"));
    notice.images.push_back(Overlaid(data, old));
  }
  notice.images.push_back(std::move(data));
  return notice;
}

}  // namespace

/// Its messages declare no types.
const Dialect kMaxwellDialect{Open, nullptr, {.invalid_dates = true}};

}  // namespace levada::decode
