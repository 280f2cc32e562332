#include "connectors/sql/sink/row_store.h"

#include <algorithm>
#include <boost/unordered/unordered_flat_map.hpp>
#include <map>
#include <ranges>

#include "base/log.h"
#include "connectors/sql/sink/mysql_values.h"

namespace levada::sql {
namespace {

/// Fewer rows are not worth a way that may have to be followed by another.
constexpr std::size_t kFewestTried = 32;

/// Likewise, where trying takes round trips to a far server.
constexpr std::size_t kFewestTriedIfFar = 20'000;

/// Rows by the columns that they lack.
using Groups = std::map<std::vector<bool>, std::vector<Row>>;

void AddToGroup(const Binding& binding, Row row, Groups& groups) {
  std::vector<bool> absent;
  absent.reserve(binding.sourced.size());
  for (const Field* field : binding.sourced) absent.push_back(field->In(row).is_absent());
  groups[absent].push_back(row);
}

std::string Framed(const Fields& fields, const Value* row) {
  std::string text;
  for (const Field* field : fields) AppendFramed(field->In(row), text);
  return text;
}

/// The order of different keys matters to a target's own serial numbers, unique indexes and references. Text
/// may also spell one number or time in two ways, of which the later must win.
bool HeedsOrder(const Binding& binding) {
  const Field& key = *binding.key.front();
  const Type& type = key.fit.target();
  const bool may_spell_twice = binding.source->columns[*key.source].type == ValueType::kText &&
                               !type.is_string() && type.kind != Type::Kind::kInteger;
  return binding.has_own_values || binding.may_meet_duplicates || binding.target.relatives.has_foreign_keys ||
         may_spell_twice;
}

/// Into about the order of the table's index, so that its pages are each visited once.
void SortByKey(const Field& key, std::vector<Change>& changes) {
  const bool is_number = key.form == Field::Form::kInteger;
  const auto rank = [&](const Change& change) {
    const std::string_view text = key.In(change.row).text();
    return std::pair(is_number ? text.size() : 0, text);
  };
  if (!std::ranges::is_sorted(changes, {}, rank)) std::ranges::stable_sort(changes, {}, rank);
}

}  // namespace

Error LacksColumns() {
  return Fail(ErrorKind::kBadData, "a change leaves out some columns, and the table cannot supply them")
      .Hint("have the source log whole rows, as with binlog_row_image = FULL");
}

RowStore::RowStore(Tenure& tenure, const SinkSettings& settings, const Binding& binding)
    : tenure_(tenure),
      settings_(settings),
      binding_(binding),
      statements_(tenure, binding, tenure.server().Name(binding.target.relation.schema->name)) {}

Result<std::vector<Change>> RowStore::Apply(std::span<const Change> changes) {
  std::vector<Row> removed;
  std::vector<Change> written;
  for (const Change& change : changes) {
    if (change.removes) removed.push_back(change.row);
    if (!change.is_gone) written.push_back(change);
  }
  if (!written.empty() && !HeedsOrder(binding_)) SortByKey(*binding_.key.front(), written);
  LEVADA_TRY(statements_.Delete(removed));
  std::vector<Change> refused;
  if (!written.empty())
    LEVADA_TRY(binding_.may_meet_duplicates ? WriteOrRefuse(written, refused) : Write(written));
  return refused;
}

Result<void> RowStore::WriteOrRefuse(std::span<const Change> changes, std::vector<Change>& refused) {
  if (LEVADA_TRY(TryWithoutDuplicates(tenure_, [&] { return Write(changes); }))) return {};
  if (changes.size() == 1) {
    refused.push_back(changes.front());
    return {};
  }
  LEVADA_TRY(WriteOrRefuse(changes.first(changes.size() / 2), refused));
  return WriteOrRefuse(changes.subspan(changes.size() / 2), refused);
}

Result<void> RowStore::Write(std::span<const Change> changes) {
  const bool inserts = settings_.apply == Apply::kUpsert;
  Groups updated;
  std::vector<Row> known;
  std::vector<Row> fresh;
  for (const Change& change : changes) {
    if (change.is_partial || !inserts) {
      AddToGroup(binding_, change.row, updated);
    } else {
      (change.is_new ? fresh : known).push_back(change.row);
    }
  }
  for (const std::vector<Row>& rows : updated | std::views::values) {
    if (LEVADA_TRY(statements_.Update(rows)) < rows.size() && inserts) return LacksColumns();
  }
  if (known.size() >= FewestTried() && ComparesFirst()) known = LEVADA_TRY(WriteDifferences(known));
  LEVADA_TRY(WriteWhole(known, /*are_new=*/false));
  return WriteWhole(fresh, /*are_new=*/true);
}

std::size_t RowStore::FewestTried() const {
  return tenure_.server().is_far ? kFewestTriedIfFar : kFewestTried;
}

/// MySQL reads a row and updates a few of its columns in less time than it takes to upsert it. But by any key
/// other than an integer, a statement updates so few rows that this pays only for wide ones.
bool RowStore::ComparesFirst() const {
  constexpr std::size_t kWide = 40;
  return tenure_.server().is_mysql() && !binding_.conflict_columns.empty() &&
         (IsOneInteger(binding_.key) || binding_.all.size() >= kWide);
}

/// A before image would not do in place of reading the rows: the table may be ahead of it. Returns the rows
/// to write whole.
Result<std::vector<Row>> RowStore::WriteDifferences(Rows rows) {
  boost::unordered_flat_map<std::string, std::size_t> places;
  places.reserve(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) places.emplace(Framed(binding_.key, rows[i]), i);
  std::vector<Row> left(std::from_range, rows);
  std::map<std::string, std::vector<Row>> groups;  // By a digit for each updated field: whether it differs.
  std::string differs;
  LEVADA_TRY(statements_.Fetch(rows, [&](const std::shared_ptr<Sheet>& held) {
    for (std::size_t i = 0; i < held->size(); ++i) {
      const auto place = places.find(Framed(binding_.key, held->row(i)));
      Row row = place == places.end() ? nullptr : std::exchange(left[place->second], nullptr);
      if (row == nullptr) continue;
      differs.clear();
      for (const Field* field : binding_.updated)
        differs += field->In(row) == field->In(held->row(i)) ? '0' : '1';
      groups[differs].push_back(row);
    }
  }));
  std::erase(left, nullptr);

  for (const auto& [digits, group] : groups) {
    Fields fields;
    for (std::size_t i = 0; i < digits.size(); ++i) {
      if (digits[i] == '1' || binding_.updated[i]->is_import_time) fields.push_back(binding_.updated[i]);
    }
    const bool pays = fields.empty() || (group.size() >= kFewestTried && 3 * fields.size() <= digits.size());
    if (pays) {
      LEVADA_TRY(statements_.Overwrite(group, fields));
    } else {
      left.append_range(group);
    }
  }
  return left;
}

Result<void> RowStore::WriteWhole(Rows rows, bool are_new) {
  if (rows.empty()) return {};
  if (!binding_.conflict_columns.empty()) {
    // MySQL upserts a new row as quickly as it inserts it.
    if (are_new && !tenure_.server().is_mysql() && !has_met_repeats_ && rows.size() >= FewestTried()) {
      if (LEVADA_TRY(TryWithoutDuplicates(tenure_, [&] { return statements_.Insert(rows); }))) return {};
      has_met_repeats_ = true;
    }
    return statements_.Upsert(rows);
  }
  if (are_new && !LEVADA_TRY(statements_.MayHaveAny(rows))) return statements_.Insert(rows);
  const std::vector<std::uint64_t> counts = LEVADA_TRY(statements_.Count(rows));
  std::vector<Row> present;
  std::vector<Row> missing;
  for (std::size_t i = 0; i < rows.size(); ++i) (counts[i] > 0 ? present : missing).push_back(rows[i]);
  if (!present.empty()) LEVADA_TRY(statements_.Update(present));
  return statements_.Insert(missing);
}

Result<void> RowStore::Force(std::vector<Change> refused) {
  std::ranges::reverse(refused);  // Each of a chain waits for the next.
  std::vector<Change> left;
  LEVADA_TRY(WriteOrRefuse(refused, left));
  if (left.empty()) return {};
  // Deleting rows that others refer to would set off the target's own cascades.
  Result<void> outcome = binding_.target.relatives.has_foreign_keys ? Result<void>() : Lift(left);
  if (outcome) outcome = Write(left);
  if (outcome || !MetDuplicate(tenure_.reader())) return outcome;
  return std::move(outcome)
      .error()
      .As(ErrorKind::kBadData)
      .Hint(
          "a unique index of the target takes two of the source's rows for one; drop it, or give it a binary "
          "collation");
}

/// Changes the rows outside the table, where no index sees them, so that they keep the target's own values.
Result<void> RowStore::Lift(std::span<const Change> changes) {
  const Server& server = tenure_.server();
  const std::string table = server.Name(binding_.target.relation.schema->name);
  const std::string aside = server.is_mysql() ? tenure_.Own("levada_lifted") : "levada_lifted";
  std::string columns;
  for (std::size_t i = 0; i < binding_.target.columns().size(); ++i) {
    if (!binding_.target.relation.facts[i].is_generated)
      columns.append(columns.empty() ? "" : ",").append(server.Name(binding_.target.columns()[i].name));
  }
  Groups groups;
  std::vector<Row> rows;
  for (const Change& change : changes) {
    AddToGroup(binding_, change.row, groups);
    rows.push_back(change.row);
  }

  // For sql_require_primary_key.
  const std::string_view key = server.is_mysql() ? "(levada_place BIGINT AUTO_INCREMENT PRIMARY KEY)" : "";
  LEVADA_TRY(tenure_.Execute(
      fmt::format("CREATE TEMPORARY TABLE {} {} AS SELECT {} FROM {} LIMIT 0", aside, key, columns, table)));
  Statements lifted(tenure_, binding_, aside);
  LEVADA_TRY(statements_.CopyTo(aside, columns, rows));
  LEVADA_TRY(statements_.Delete(rows));
  for (const std::vector<Row>& group : groups | std::views::values) LEVADA_TRY(lifted.Update(group));
  LEVADA_TRY(lifted.CopyTo(table, columns, rows));
  LEVADA_TRY(tenure_.Execute(fmt::format("DROP {}TABLE {}", server.is_mysql() ? "TEMPORARY " : "", aside)));
  return {};
}

Result<void> RowStore::Exchange(Rows removed, Rows added) {
  if (removed.empty()) return statements_.Insert(added);
  boost::unordered_flat_map<std::string, std::size_t> places;
  std::vector<Row> distinct;
  std::vector<std::uint64_t> counts;
  for (Row row : removed) {
    const auto [place, is_first] = places.try_emplace(Framed(binding_.sourced, row), distinct.size());
    if (is_first) distinct.push_back(row);
    counts.resize(distinct.size());
    ++counts[place->second];
  }
  std::vector<Row> inserted;
  for (Row row : added) {
    const auto place = places.find(Framed(binding_.sourced, row));
    if (place != places.end() && counts[place->second] > 0) {
      --counts[place->second];
    } else {
      inserted.push_back(row);
    }
  }
  LEVADA_TRY(RemoveEqual(distinct, counts));
  return statements_.Insert(inserted);
}

/// Removes so many of each.
Result<void> RowStore::RemoveEqual(Rows rows, std::span<const std::uint64_t> counts) {
  const std::vector<std::uint64_t> found = LEVADA_TRY(statements_.Count(rows));
  std::vector<Row> wholly;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (counts[i] == 0) continue;
    if (found[i] == counts[i]) {
      wholly.push_back(rows[i]);
    } else if (LEVADA_TRY(statements_.DeleteSome(rows[i], counts[i])) < counts[i] &&
               !std::exchange(has_warned_, true)) {
      log::Warn("{} has no key, and a row that was changed or deleted is not in {}", binding_.source->name,
                binding_.target.relation.schema->name);
    }
  }
  return statements_.Delete(wholly);
}

}  // namespace levada::sql
