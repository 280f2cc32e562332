#include "compat/kettle/steps.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "compat/kettle/writers.h"

namespace levada::compat::kettle {
namespace {

constexpr auto kWriters = std::to_array<std::string_view>(
    {"TableOutput", "InsertUpdate", "Update", "Delete", "SynchronizeAfterMerge"});
constexpr auto kOthers = std::to_array<std::string_view>(
    {"TableInput", "SelectValues", "SortRows", "MergeRows", "FilterRows", "SystemInfo", "Dummy"});

Result<Stream> Only(const Arrivals& arrivals) {
  if (arrivals.size() == 1) return arrivals.begin()->second;
  if (arrivals.empty()) return Fail(ErrorKind::kConfig, "no enabled hop leads to it");
  // Branches of one filter may meet again.
  Stream joined = arrivals.begin()->second;
  for (const auto& [from, stream] : arrivals) {
    const auto is_alike = [](const Field& a, const Field& b) { return a.name == b.name && IsSame(a, b); };
    if (!stream.comparison || stream.comparison != joined.comparison ||
        !std::ranges::equal(stream.fields, joined.fields, is_alike)) {
      return Fail(ErrorKind::kConfig, "it mixes the rows of several steps")
          .Hint("use UNION ALL in one Table input");
    }
    joined.flags.insert_range(stream.flags);
  }
  return joined;
}

Result<Stream> TableInput(Element step, const Arrivals& arrivals, const Surroundings& file) {
  if (const std::string limit = LEVADA_TRY(file.variables.Expand(step["limit"]));
      !limit.empty() && limit != "0") {
    return Fail(ErrorKind::kConfig, "it limits the number of rows");
  }
  if (const std::string copies = LEVADA_TRY(file.variables.Expand(step["copies"]));
      !copies.empty() && copies != "1") {
    return Fail(ErrorKind::kConfig, "it runs in {} copies, each of which reads every row", copies);
  }
  if (!step["sql_from_file"].text().empty() || step["specify_fields"].is_on()) {
    return Fail(ErrorKind::kConfig, "it takes its SQL from a file, or sets the types of its fields");
  }
  std::string sql = step["sql"].text();
  if (step["variables_active"].is_on()) sql = LEVADA_TRY(file.variables.Expand(sql));
  const std::string name = LEVADA_TRY(file.variables.Expand(step["connection"]));
  auto connection = LEVADA_TRY(FindConnection(name, file.root, file.path, file.variables));
  Input input{.step = step,
              .connection = std::move(connection),
              .runs_for_each_row = step["execute_each_row"].is_on()};
  input.query = LEVADA_TRY(Query::Parse(sql, input.connection));
  if (!arrivals.empty()) input.parameters = std::make_shared<Stream>(LEVADA_TRY(Only(arrivals)));
  if ((input.parameters != nullptr) != (input.query.parameters > 0)) {
    return Fail(ErrorKind::kConfig, "{}",
                input.parameters ? "rows lead to it, and its SQL has no ? for them"
                                 : "its SQL has a ?, and no enabled hop brings a value for it");
  }
  Stream stream{.fields = input.query.fields, .has_others = input.query.has_others};
  stream.input = std::make_shared<Input>(std::move(input));
  return stream;
}

Field Renamed(Field field, Element rule) {
  if (!rule["rename"].text().empty()) field.name = rule["rename"].text();
  return field;
}

Result<Stream> SelectValues(Element step, Stream stream) {
  const Element tabs = step["fields"];
  if (tabs["field"]) {
    std::vector<Field> chosen;
    for (const Element rule : tabs.All("field")) {
      chosen.push_back(Renamed(LEVADA_TRY(stream.Find(rule["name"].text())), rule));
    }
    // A field that is chosen twice is gone the second time.
    for (const Element rule : tabs.All("field")) std::ignore = stream.Remove(rule["name"].text());
    if (tabs["select_unspecified"].is_on()) {
      chosen.append_range(stream.fields);
    } else {
      stream.has_others = false;
    }
    stream.fields = std::move(chosen);
  }
  for (const Element rule : tabs.All("remove")) LEVADA_TRY(stream.Remove(rule["name"].text()));
  for (const Element rule : tabs.All("meta")) {
    const std::string name = rule["name"].text();
    if (const std::string type = rule["type"].text(); !type.empty() && type != "-" && type != "None") {
      return Fail(ErrorKind::kConfig, "it converts '{}' to {}", name, type)
          .Hint("clear the type: levada gives each value the type of the target's column");
    }
    if (!rule["conversion_mask"].text().empty()) {
      return Fail(ErrorKind::kConfig, "it gives '{}' a format", name)
          .Hint("format it in the Table input's SQL");
    }
    stream.fields.push_back(Renamed(LEVADA_TRY(stream.Remove(name)), rule));
  }
  return stream;
}

Result<Stream> SortRows(Element step, Stream stream) {
  if (step["unique_rows"].is_on()) {
    return Fail(ErrorKind::kConfig, "it passes only unique rows").Hint("use DISTINCT in the Table input");
  }
  stream.order.clear();
  for (const Element rule : step["fields"].All("field")) {
    const Field field = LEVADA_TRY(stream.Find(rule["name"].text()));
    if (!field.output.empty()) stream.order.emplace_back(field, rule["ascending"].is_on());
  }
  return stream;
}

Result<Stream> SystemInfo(Element step, Stream stream) {
  for (const Element field : step["fields"].All("field")) {
    const std::string type = field["type"].text();
    const bool is_now =
        type == "system date (variable)" || type == "system date (fixed)" || type.ends_with("end date range");
    if (!is_now && !type.ends_with("start date range")) {
      return Fail(ErrorKind::kConfig,
                  "'{}' is the {}, and levada gives only the system date and the date range",
                  field["name"].text(), type);
    }
    stream.fields.push_back({field["name"].text(), is_now ? Field::Kind::kNow : Field::Kind::kLastRun});
  }
  return stream;
}

Result<Stream> MergeRows(Element step, const Arrivals& arrivals) {
  const auto reference = arrivals.find(step["reference"].text());
  const auto compared = arrivals.find(step["compare"].text());
  if (arrivals.size() != 2 || reference == arrivals.end() || compared == arrivals.end() ||
      reference == compared) {
    return Fail(ErrorKind::kConfig, "it needs an enabled hop from each of its two origins, and no other");
  }
  if (reference->second.comparison || compared->second.comparison) {
    return Fail(ErrorKind::kConfig, "it compares the result of another comparison");
  }
  if (!step["diff-field"].text().empty() || step["passthrough-fields"]["passthrough-field"]) {
    return Fail(ErrorKind::kConfig, "it adds fields other than the flag");
  }
  Stream stream = compared->second;
  Comparison comparison{.step = step, .reference = std::make_shared<Stream>(reference->second)};
  for (const Element key : step["keys"].All("key"))
    comparison.keys.push_back(LEVADA_TRY(stream.Find(key.text())));
  for (const Element value : step["values"].All("value")) {
    comparison.values.push_back(LEVADA_TRY(stream.Find(value.text())));
  }
  stream.comparison = std::make_shared<Comparison>(std::move(comparison));
  stream.fields.push_back({step["flag_field"].text(), Field::Kind::kFlag});
  return stream;
}

/// Whether rows that have `flag` meet a filter's condition.
Result<bool> Meets(Element condition, const Stream& stream, const std::string& flag) {
  const std::vector<Element> parts = condition["conditions"].All("condition");
  bool meets = false;
  for (const Element& part : parts) {
    const bool next = LEVADA_TRY(Meets(part, stream, flag));
    const std::string joint = &part == parts.data() ? "OR" : part["operator"].text();
    if (joint == "OR" || joint == "OR NOT") {
      meets = meets || next == (joint == "OR");
    } else if (joint == "AND" || joint == "AND NOT") {
      meets = meets && next == (joint == "AND");
    } else {
      return Fail(ErrorKind::kConfig, "it joins conditions by '{}'", joint);
    }
  }
  if (parts.empty()) {
    const Field field = LEVADA_TRY(stream.Find(condition["leftvalue"].text()));
    const std::string function = condition["function"].text();
    const std::string value = condition["value"]["text"].text();
    if (field.kind != Field::Kind::kFlag || !condition["rightvalue"].text().empty() ||
        (function != "=" && function != "<>" && function != "IN LIST")) {
      return Fail(ErrorKind::kConfig, "it does more than compare the flag of Merge rows with a constant")
          .Hint("put the condition in the Table input's WHERE");
    }
    meets = function == "IN LIST" ? std::ranges::contains(SplitList(value, ';'), flag)
                                  : (flag == value) == (function == "=");
  }
  return meets != condition["negated"].is_on();
}

Result<Effect> FilterRows(Element step, const Stream& stream) {
  Stream passed = stream;
  Stream failed = stream;
  for (const std::string& flag : stream.flags) {
    (LEVADA_TRY(Meets(step["compare"]["condition"], stream, flag)) ? failed : passed).flags.erase(flag);
  }
  Effect effect{.stream = passed};
  if (const std::string to = step["send_true_to"].text(); !to.empty()) effect.streams_by_target[to] = passed;
  if (const std::string to = step["send_false_to"].text(); !to.empty()) effect.streams_by_target[to] = failed;
  return effect;
}

}  // namespace

Result<void> CheckType(Element step) {
  const std::string type = step["type"].text();
  if (std::ranges::contains(kWriters, type) || std::ranges::contains(kOthers, type)) return {};
  return Fail(ErrorKind::kConfig, "levada runs no {} step", type)
      .Hint("docs/kettle.md lists the steps of a table sync");
}

Result<Effect> Follow(Element step, const Arrivals& arrivals, const Surroundings& file) {
  const std::string type = step["type"].text();
  if (const std::string method = step["partitioning"]["method"].text(); !method.empty() && method != "none") {
    return Fail(ErrorKind::kConfig, "it is partitioned");
  }
  if (type == "TableInput") return Effect{LEVADA_TRY(TableInput(step, arrivals, file))};
  if (type == "MergeRows") return Effect{LEVADA_TRY(MergeRows(step, arrivals))};
  if (type == "SystemInfo" && arrivals.empty()) return Effect{LEVADA_TRY(SystemInfo(step, {}))};

  Stream stream = LEVADA_TRY(Only(arrivals));
  if (type == "SystemInfo") return Effect{LEVADA_TRY(SystemInfo(step, std::move(stream)))};
  if (type == "SelectValues") return Effect{LEVADA_TRY(SelectValues(step, std::move(stream)))};
  if (type == "FilterRows") return FilterRows(step, stream);
  if (type == "SortRows") return Effect{LEVADA_TRY(SortRows(step, std::move(stream)))};
  Effect effect{std::move(stream)};
  if (std::ranges::contains(kWriters, type))
    effect.writes = LEVADA_TRY(ReadWrites(step, effect.stream, file));
  return effect;
}

}  // namespace levada::compat::kettle
