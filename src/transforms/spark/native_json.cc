// What get_json_object and from_json are made of.

#include <algorithm>
#include <cstdlib>
#include <ranges>
#include <variant>

#include "base/json_reader.h"
#include "base/strings.h"
#include "transforms/spark/native.h"
#include "transforms/spark/syntax.h"

namespace levada::transforms::spark {
namespace {

using std::string_view;

using JsonPath = std::vector<std::variant<std::string, std::size_t>>;

Result<JsonPath> ParseJsonPath(string_view path) {
  const auto refusal = [&] { return Unsupported(fmt::format("the JSON path '{}'", path)); };
  if (!path.starts_with('$') || path.contains('*')) return refusal();
  JsonPath steps;
  for (string_view rest = path.substr(1); !rest.empty();) {
    const bool is_quoted = rest.starts_with("['");
    const std::size_t end = rest[0] == '.' ? std::min(rest.find_first_of(".[", 1), rest.size())
                                           : rest.find(is_quoted ? "']" : "]");
    if (end == string_view::npos || end <= (is_quoted ? 2U : 1U)) return refusal();
    if (rest[0] == '.' || is_quoted) {
      steps.emplace_back(std::string(rest.substr(0, end).substr(is_quoted ? 2 : 1)));
    } else if (const auto index = ParseNumber<std::size_t>(rest.substr(1, end - 1));
               index && rest[0] == '[') {
      steps.emplace_back(*index);
    } else {
      return refusal();
    }
    rest.remove_prefix(end + (is_quoted ? 2 : rest[0] == '[' ? 1 : 0));
  }
  return steps;
}

/// Copies one valid value as Jackson does, which prints fractions and escapes anew.
Result<void> Reprint(JsonReader& in, ByteBuffer& out) {
  const char first = in.Peek();
  std::string scratch;
  string_view text;
  if (first == '{' || first == '[') {
    out.AppendValue(first);
    const auto part = [&, start = out.size()](string_view name = "") {
      if (out.size() > start) out.Append(",");
      if (first == '{') AppendJsonString(name, out);
      if (first == '{') out.Append(":");
      return Reprint(in, out);
    };
    LEVADA_TRY(first == '{' ? in.TakeObject(part) : in.TakeArray(part));
    out.Append(first == '{' ? "}" : "]");
  } else if (first == '"' && in.TakeString(text, scratch)) {
    AppendJsonString(text, out);
  } else if (in.TakeWord(text)) {
    const bool is_fraction = first <= '9' && text.find_first_of(".eE") != string_view::npos;
    out.Append(is_fraction ? JavaText(std::strtod(std::string(text).c_str(), nullptr)) : std::string(text));
  }
  return {};
}

/// The JSON of the part of a valid `value` that `step` names. Empty if there is none, or a member is null.
string_view Descend(string_view value, const JsonPath::value_type& step) {
  JsonReader in(value);
  string_view found;
  std::size_t index = 0;
  const auto take = [&](string_view name = "") -> Result<void> {
    const string_view part = LEVADA_TRY(in.TakeValue());
    const auto* member = std::get_if<std::string>(&step);
    const bool is_it = member != nullptr ? name == *member && part != "null" : index++ == std::get<1>(step);
    if (is_it && found.empty()) found = part;
    return {};
  };
  std::ignore = step.index() == 0 ? in.TakeObject(take) : in.TakeArray(take);
  return found;
}

/// The first value of `json`, which `in` reads. Empty if it is not valid.
Result<string_view> TakeDocument(JsonReader& in, string_view json) {
  const string_view value = in.TakeValue().value_or("");
  if (value.empty() && (json.starts_with("{'") || json.starts_with("[{'"))) {
    return Fail(ErrorKind::kBadData, "the JSON is in single quotes");
  }
  return value;
}

/// What a string says, or any other valid value as Jackson prints it.
Result<std::optional<std::string>> Text(string_view value) {
  if (value.starts_with('"')) return JsonText(value);
  ByteBuffer out;
  JsonReader in(value);
  LEVADA_TRY(Reprint(in, out));
  return std::string(out.view());
}

Result<std::optional<std::string>> GetJsonObject(string_view json, string_view path) {
  JsonReader in(json);
  string_view value = LEVADA_TRY(TakeDocument(in, json));
  if (in.met_non_finite()) return std::nullopt;
  for (const auto& step : *Remembered<ParseJsonPath>(path)) value = Descend(value, step);
  if (value.empty()) return std::nullopt;
  return Text(value);
}

/// The valid JSON that from_json goes by. What is no object gives a struct of NULLs, and an object may stand
/// for an array of one.
Result<std::optional<std::string>> Root(string_view json, bool is_struct, bool has_structs) {
  JsonReader in(json);
  if (in.Peek() == '\0') return std::nullopt;
  const string_view value = LEVADA_TRY(TakeDocument(in, json));
  if (is_struct && !value.starts_with('{')) return "{}";
  if (has_structs && value.starts_with('{')) return fmt::format("[{}]", value);
  return std::string(value.empty() ? "null" : value);
}

/// `value`, if it is of one of `kinds`: `{`, `[`, `s`tring, `b`oolean, `i`nteger or `f`raction.
Result<std::optional<string_view>> Only(string_view value, string_view kinds, bool must_be) {
  if (value.empty() || value == "null") return std::nullopt;
  char kind = value.find_first_not_of("-0123456789") == string_view::npos ? 'i' : 'f';
  if (value[0] == '{' || value[0] == '[') kind = value[0];
  if (value[0] == '"' && (kinds != "if" || (value != R"("NaN")" && !value.ends_with(R"(Infinity")"))))
    kind = 's';
  if (value == "true" || value == "false") kind = 'b';
  if (kinds.contains(kind)) return value;
  if (!must_be) return std::nullopt;
  return Fail(ErrorKind::kBadData, "from_json met a value of another type within an array or a map");
}

/// Of members with one name, the last.
std::optional<string_view> Member(string_view value, string_view wanted) {
  JsonReader in(value);
  std::optional<string_view> found;
  std::ignore = in.TakeObject([&](string_view name) -> Result<void> {
    const bool is_it = name == wanted;
    const string_view part = LEVADA_TRY(in.TakeValue());
    if (is_it) found = part;
    return {};
  });
  return found;
}

/// An array's items, or an object's values.
Result<std::vector<string_view>> Parts(string_view value) {
  if (value.starts_with('[')) return JsonItems(value);
  const JsonObject object = LEVADA_TRY(JsonObject::Parse(value));
  return std::vector<string_view>(std::from_range, object.members | std::views::values);
}

/// Valid until this thread's next call.
Result<std::vector<string_view>> KeysOfObject(string_view value) {
  thread_local JsonObject object;
  object = LEVADA_TRY(JsonObject::Parse(value));
  return std::vector<string_view>(std::from_range, object.members | std::views::keys);
}

}  // namespace

Result<void> CheckJsonPath(string_view path) {
  LEVADA_TRY(ParseJsonPath(path));
  return {};
}

void native::RegisterJson(duckdb::Connection* connection) {
  Add<GetJsonObject>(connection, "get_json_object");
  Add<Root>(connection, "json_root");
  Add<Only>(connection, "json_only");
  Add<Text>(connection, "json_text");
  Add<Member>(connection, "json_member");
  Add<Parts>(connection, "json_parts");
  Add<KeysOfObject>(connection, "json_names");
}

}  // namespace levada::transforms::spark
