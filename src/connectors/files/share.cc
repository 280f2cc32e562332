#include "connectors/files/share.h"

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "connectors/files/path_template.h"
#include "model/cascade.h"

namespace levada::files {
namespace {

RowRun PartOf(const RowRun& run, std::uint32_t first, std::uint32_t count) {
  RowRun part = run;
  part.first_image += first * ImagesPerChange(run.op);
  part.first_row += first;
  part.changes = count;
  part.ends_transaction = run.ends_transaction && first + count == run.changes;
  return part;
}

class Divider {
 public:
  Divider(const ChangeBatch& batch, const NameTemplate& stem, const TimeZone& zone, bool is_tabular)
      : batch_(batch), stem_(stem), zone_(zone), is_tabular_(is_tabular), tables_(batch.tables.size()) {}

  Result<void> Add(const Entry& entry) {
    if (const auto* run = std::get_if<RowRun>(&entry)) return AddRun(*run);
    if (const auto* truncate = std::get_if<Truncate>(&entry)) AddWhole(entry, truncate->table);
    if (is_tabular_) return {};
    if (const auto* change = std::get_if<std::shared_ptr<const SchemaChange>>(&entry)) {
      AddWhole(entry, (*change)->table);
    } else if (const auto* held = std::get_if<std::shared_ptr<const Statement>>(&entry)) {
      const Statement& statement = **held;
      AddWhole(entry, statement.tables.empty() ? TableName{statement.default_database, ""}
                                               : statement.tables.front());
    }
    return {};
  }

  std::vector<Share> Finish() && { return std::move(shares_); }

 private:
  /// Where some rows of a table go.
  struct Place {
    std::size_t share = 0;
    std::uint32_t table = 0;  ///< In that share's batch.
  };

  struct Table {
    NameTemplate::Namer namer;
    std::unordered_map<std::string, Place> places;  ///< By stem, before it is fitted.
  };

  Result<void> AddRun(const RowRun& run) {
    if (run.changes == 0) return {};
    LEVADA_CHECK(run.table < tables_.size());
    const TableRows& rows = batch_.tables[run.table];
    if (!stem_.has_columns() || IsCascade(run.op)) {
      AddPart(run, 0, run.changes, stem_.NameOf(rows.schema->name));
      return {};
    }
    NameTemplate::Namer& namer = tables_[run.table].namer;
    if (!namer) namer = LEVADA_TRY(stem_.Bind(rows, zone_));

    const std::uint32_t images = ImagesPerChange(run.op);
    std::uint32_t first = 0;
    for (std::uint32_t change = 0; change < run.changes; ++change) {
      const std::size_t image = run.first_image + (change * images);
      // A column that an update's second image leaves out has not changed.
      if (!namer(image + images - 1, name_)) LEVADA_TRY(namer(image, name_));
      if (change != 0 && name_ == last_name_) continue;
      if (change != 0) AddPart(run, first, change - first, last_name_);
      first = change;
      last_name_.swap(name_);
    }
    AddPart(run, first, run.changes - first, last_name_);
    return {};
  }

  void AddPart(const RowRun& run, std::uint32_t first, std::uint32_t count, const std::string& stem) {
    auto& places = tables_[run.table].places;
    auto place = places.find(stem);
    if (place == places.end() || has_ended_[place->second.share]) {
      place = places.insert_or_assign(stem, FindPlace(run, stem)).first;
    }
    Share& share = shares_[place->second.share];
    std::get<RowRun>(share.batch.entries.emplace_back(PartOf(run, first, count))).table = place->second.table;
    share.records += count;
  }

  Place FindPlace(const RowRun& run, const std::string& stem) {
    const TableRows& rows = batch_.tables[run.table];
    Series series = SeriesOf(stem, rows.schema->name);
    if (is_tabular_ && IsCascade(run.op)) {
      for (const Column& column : rows.schema->columns) series.cascade_columns.push_back(column.name);
    }
    const std::size_t share = ShareOf(std::move(series), is_tabular_ ? rows.schema : nullptr);
    std::vector<TableRows>& tables = shares_[share].batch.tables;
    tables.push_back(rows);
    return {share, static_cast<std::uint32_t>(tables.size() - 1)};
  }

  void AddWhole(const Entry& entry, const TableName& table) {
    Share& share = shares_[ShareOf(SeriesOf(stem_.NameOf(table), table), nullptr)];
    share.batch.entries.push_back(entry);
    ++share.records;
  }

  [[nodiscard]] Series SeriesOf(const std::string& stem, const TableName& table) const {
    return {.stem = FitStem(stem), .table = is_tabular_ ? table : TableName()};
  }

  std::size_t ShareOf(Series series, const SchemaPtr& schema) {
    const auto [last, is_new] = last_shares_.try_emplace(series, shares_.size());
    if (!is_new && SameColumns(shares_[last->second].schema, schema)) return last->second;
    if (!is_new) has_ended_[last->second] = true;
    shares_.push_back({.series = std::move(series), .schema = schema});
    has_ended_.push_back(false);
    return last->second = shares_.size() - 1;
  }

  const ChangeBatch& batch_;
  const NameTemplate& stem_;
  const TimeZone& zone_;
  const bool is_tabular_;

  std::vector<Table> tables_;
  std::vector<Share> shares_;
  std::vector<bool> has_ended_;  ///< By share: whether its series has a later one.
  std::map<Series, std::size_t> last_shares_;
  std::string name_;
  std::string last_name_;
};

}  // namespace

ChangeBatch Share::Slice(std::size_t first, std::size_t count) const {
  ChangeBatch slice{.tables = batch.tables};
  for (auto entry = batch.entries.begin(); count != 0; ++entry) {
    const auto* run = std::get_if<RowRun>(&*entry);
    const std::size_t size = run == nullptr ? 1 : run->changes;
    if (first >= size) {
      first -= size;
      continue;
    }
    const std::size_t taken = std::min(count, size - first);
    slice.entries.push_back(
        run == nullptr ? *entry
                       : PartOf(*run, static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(taken)));
    first = 0;
    count -= taken;
  }
  return slice;
}

bool SameColumns(const SchemaPtr& a, const SchemaPtr& b) {
  return a == b || (a && b && a->columns == b->columns);
}

Result<std::vector<Share>> Divide(const ChangeBatch& batch, const NameTemplate& stem, const TimeZone& zone,
                                  bool is_tabular) {
  Divider divider(batch, stem, zone, is_tabular);
  for (const Entry& entry : batch.entries) LEVADA_TRY(divider.Add(entry).While("naming a file"));
  return std::move(divider).Finish();
}

}  // namespace levada::files
