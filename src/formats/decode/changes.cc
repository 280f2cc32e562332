#include "formats/decode/changes.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "base/strings.h"
#include "formats/avro/columns.h"
#include "formats/avro/json_walk.h"
#include "formats/decode/batch_builder.h"
#include "formats/decode/records.h"

namespace levada::decode {
namespace {

using enum ErrorKind;

/// What Debezium puts for a large value that PostgreSQL did not log, as text and as bytes.
bool IsUnavailable(std::string_view json) {
  return json == R"("__debezium_unavailable_value")" ||
         json == R"("X19kZWJleml1bV91bmF2YWlsYWJsZV92YWx1ZQ==")";
}

/// Canal gives an ENUM's ordinal and a SET's bits, where a column holds labels.
std::optional<std::string> LabelsOf(const Column& column, std::string_view json) {
  const std::optional<std::uint64_t> number = ParseNumber<std::uint64_t>(JsonText(json).value_or(""));
  if (!number) return std::nullopt;
  const bool is_set = column.type == ValueType::kSet;
  const std::size_t count = column.labels.size();
  if (is_set ? std::cmp_greater(std::bit_width(*number), count) : *number > count) return std::nullopt;
  if (!is_set) return *number == 0 ? "" : column.labels[*number - 1];
  std::string labels;
  for (std::uint64_t bits = *number; bits != 0; bits &= bits - 1) {
    if (bits != *number) labels += ',';
    labels += column.labels[static_cast<std::size_t>(std::countr_zero(bits))];
  }
  return labels;
}

std::string Join(const JsonObject& object) {
  ByteBuffer out;
  out.Append("{");
  for (const auto& [name, value] : object.members) {
    if (out.size() > 1) out.Append(",");
    AppendJsonString(name, out);
    out.Append(":");
    out.Append(IsUnavailable(value) ? "null" : value);
  }
  return std::string(out.view()) + "}";
}

class ChangeDecoder final : public Decoder {
 public:
  ChangeDecoder(const Dialect& dialect, Settings settings, InferredTypes inferred)
      : dialect_(dialect), settings_(std::move(settings)), inferred_(std::move(inferred)) {}

  Result<void> Decode(const RawRecords& from, BatchBuilder& batch) override {
    for (const RawRecord& record : from.records) {
      if (!record.value) continue;  // The delete before it has said all.
      Result<void> decoded = DecodeMessage(from, record, batch);
      if (!decoded) LEVADA_TRY(batch.TurnAway(from, record, std::move(decoded).error()));
    }
    return {};
  }

  [[nodiscard]] bool learns() const override { return true; }
  std::shared_ptr<const Blob> Memory() override { return inferred_.blob(); }

 private:
  /// How a table's last message was read.
  struct Plan {
    std::string types;
    std::vector<std::string> key;
    Declared declared;
    SchemaPtr schema;
  };

  Result<void> DecodeMessage(const RawRecords& from, const RawRecord& record, BatchBuilder& batch) {
    LEVADA_TRY(CheckUtf8(*record.value));
    if (TrimSpace(*record.value) == "null") return {};  // A tombstone, as a console consumer prints it.
    Notice notice = LEVADA_TRY(dialect_.open(LEVADA_TRY(JsonObject::Parse(*record.value)), record.key));
    if (notice.table.table.empty()) notice.table = from.table;
    if (!settings_.key.empty()) notice.key = settings_.key;
    Origin origin{.log = from.origin.log,
                  .offset = record.place,
                  .length = static_cast<std::uint32_t>(record.value->size()),
                  .time = notice.time.value_or(from.origin.time)};
    if (notice.kind == Notice::Kind::kTruncate) batch.Add(Truncate{notice.table, origin});
    if (notice.kind != Notice::Kind::kRows || notice.images.empty()) return {};

    const bool infers = !settings_.schema && notice.types.empty();
    avro::TypePtr type = infers ? inferred_.Of(notice.table) : settings_.schema;
    Result<void> stored = Store(notice, type, batch);
    if (!stored && infers) {
      for (const JsonObject& image : notice.images)
        type = LEVADA_TRY(Grow(type, Join(image), Nesting::kJson));
      stored = Store(notice, type, batch);
      if (stored) inferred_.Set(notice.table, type);
    }
    LEVADA_TRY(std::move(stored).While("table {}", notice.table));
    batch.KeepChanges(notice.op, notice.images.size() / ImagesPerChange(notice.op), std::move(origin));
    return {};
  }

  /// `type` is null if the message's own is to be used.
  Result<const Plan*> PlanFor(const Notice& notice, const avro::TypePtr& type) {
    Plan& last = plans_[notice.table];
    const bool has_type = type ? last.declared.record == type : last.types == notice.types;
    if (has_type && last.key == notice.key) return &last;

    Plan plan{.types = std::string(type ? "" : notice.types), .key = notice.key};
    if (!type) {
      plan.declared = LEVADA_TRY(dialect_.declare(notice.types));
    } else {
      plan.declared = {type, avro::ColumnsOf(*type),
                       type == settings_.schema ? dialect_.rules : kInferredRules};
      plan.declared.rules.binary_decimals &= !settings_.decimal_strings;
    }
    const std::vector<Column>& columns = plan.declared.columns;
    std::vector<std::size_t> key;
    for (const std::string& name : notice.key) {
      auto column = std::ranges::find(columns, name, &Column::name);
      if (column == columns.end()) {
        column =
            std::ranges::find_if(columns, [&](const Column& c) { return EqualsIgnoringCase(c.name, name); });
      }
      if (column == columns.end()) return Fail(kBadData, "its key has {}, which is not a column", name);
      key.push_back(column - columns.begin());
    }
    plan.schema = TableSchema::Make(notice.table, columns, std::move(key));
    return &(last = std::move(plan));
  }

  Result<void> Store(const Notice& notice, const avro::TypePtr& type, BatchBuilder& batch) {
    const Plan& plan = *LEVADA_TRY(PlanFor(notice, type));
    if (notice.lacks_before && plan.key.empty()) {
      return Fail(kBadData, "an update has no before image, and no key says which row it changes")
          .Hint("set the source's option key");
    }
    RowsBuilder& rows = batch.RowsOf(plan.schema, notice.images.size());
    for (std::size_t i = 0; i < notice.images.size(); ++i) {
      LEVADA_TRY(FindValues(plan, notice.images[i]));
      for (std::size_t column = 0; notice.lacks_before && i % 2 == 0 && column < values_.size(); ++column) {
        if (!std::ranges::contains(plan.schema->key, column)) values_[column] = {};
      }
      LEVADA_TRY(StoreImage(plan.declared, notice.op == Op::kRead || notice.op == Op::kCreate, rows));
    }
    return {};
  }

  /// Puts each member of `image` in `values_`, at the index of its column.
  Result<void> FindValues(const Plan& plan, const JsonObject& image) {
    const std::vector<avro::Field>& fields = plan.declared.record->fields;
    values_.assign(fields.size(), {});
    std::size_t hint = 0;
    for (const auto& [name, value] : image.members) {
      const std::size_t index = avro::FindField(*plan.declared.record, name, hint);
      if (index == fields.size() && settings_.schema && settings_.extra == avro::ExtraFields::kDrop) continue;
      if (index == fields.size()) return avro::NotInSchema(name);
      if (!values_[index].empty()) return Fail(kBadData, "field {} is there twice", name);
      if (!IsUnavailable(value)) values_[index] = value;
      hint = index + 1;
    }
    return {};
  }

  /// A column that a new row lacks has its default. One that any other image lacks is absent.
  Result<void> StoreImage(const Declared& declared, bool is_new_row, RowsBuilder& rows) const {
    const avro::Type& record = *declared.record;
    return avro::FillImage(
        record, rows, [&](std::size_t i, ColumnBuilder& to, std::size_t image) -> Result<void> {
          const Column& column = declared.columns[i];
          if (values_[i].empty()) {
            if (is_new_row) return avro::StoreDefault(record.fields[i], to, image);
            to.SetNote(image, Note::Absent());
          } else if (const auto labels =
                         column.labels.empty() ? std::nullopt : LabelsOf(column, values_[i])) {
            to.SetBytes(image, *labels);
          } else {
            JsonReader in(values_[i]);
            return avro::StoreJson(*record.fields[i].type, in, declared.rules, to, image);
          }
          return {};
        });
  }

  const Dialect& dialect_;
  const Settings settings_;
  InferredTypes inferred_;
  std::map<TableName, Plan> plans_;
  std::vector<std::string_view> values_;  ///< Of the current image, by column. Empty for one that it lacks.
};

}  // namespace

JsonObject Overlaid(JsonObject after, const JsonObject& old) {
  // Both are usually in the table's order, and then one pass does it.
  auto next = old.members.begin();
  for (auto& [name, value] : after.members) {
    if (next != old.members.end() && next->first == name) value = (next++)->second;
  }
  if (next == old.members.end()) return after;

  after.members.reserve(after.members.size() + old.members.size());  // The names must not move.
  std::unordered_map<std::string_view, std::size_t> places;
  for (std::size_t i = 0; i < after.members.size(); ++i) places.emplace(after.members[i].first, i);
  for (; next != old.members.end(); ++next) {
    const auto [place, is_new] = places.emplace(next->first, after.members.size());
    if (is_new) {
      after.members.push_back(*next);
    } else {
      after.members[place->second].second = next->second;
    }
  }
  return after;
}

std::optional<Instant> InstantOf(std::optional<std::int64_t> count, std::chrono::microseconds unit) {
  constexpr std::chrono::years kFarFuture{8000};
  if (!count || *count < 0 || *count > kFarFuture / unit) return std::nullopt;
  return Instant(*count * unit);
}

std::unique_ptr<Decoder> MakeChangeDecoder(const Dialect& dialect, const Settings& settings,
                                           InferredTypes inferred) {
  return std::make_unique<ChangeDecoder>(dialect, settings, std::move(inferred));
}

}  // namespace levada::decode
