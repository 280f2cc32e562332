#include "connectors/sql/sink/evolution.h"

#include <algorithm>

#include "base/strings.h"
#include "connectors/sql/sink/mapping.h"
#include "formats/avro/columns.h"

namespace levada::sql {
namespace {

using Kind = Type::Kind;

bool IsAmong(std::string_view name, const Names& names) {
  return std::ranges::any_of(names, [&](const std::string& each) { return EqualsIgnoringCase(each, name); });
}

bool AreSame(const Names& a, const Names& b) { return std::ranges::equal(a, b, EqualsIgnoringCase); }

bool HaveSameType(Column a, const Column& b) {
  a.name = b.name;
  a.nullable = b.nullable;
  return a == b;
}

bool IsMade(const Occasion& occasion) {
  return occasion.holding ? occasion.holding->is_made : occasion.target.is_marked;
}

/// What the source's column called `name` was, if it had a type.
const Column* Earlier(const Occasion& occasion, const std::string& name) {
  if (occasion.holding == nullptr) return nullptr;
  const Renames& renames = occasion.reshape.renamed_columns;
  const auto renamed = std::ranges::find(renames, name, &Renames::value_type::second);
  if (renamed == renames.end() && std::ranges::contains(renames, name, &Renames::value_type::first))
    return nullptr;
  const TableSchema& source = *occasion.holding->source;
  const std::optional<std::size_t> column =
      ColumnNamed(source, renamed == renames.end() ? name : renamed->first);
  return column && source.columns[*column].source_type != avro::kUntyped ? &source.columns[*column] : nullptr;
}

/// Whether the sink may give a column that is there another type. A user's choice stands until the source
/// changes.
bool MayRetype(const Occasion& occasion, const Column& source) {
  const Column* earlier = Earlier(occasion, source.name);
  if (earlier != nullptr && HaveSameType(*earlier, source)) return false;
  return IsMade(occasion) || (earlier != nullptr && !occasion.are_records && !occasion.server.is_sqlite());
}

bool IsIntegerToReal(const Type& actual, const Type& wanted) {
  return (actual.kind == Kind::kInteger || actual.kind == Kind::kNumeric) && wanted.kind == Kind::kDouble;
}

/// Whether the values of `actual` stay what they are as `wanted`, if integers are small enough for a double.
bool Widens(const Type& actual, const Type& wanted, bool are_records) {
  if (wanted.Holds(actual) || IsIntegerToReal(actual, wanted)) return true;
  // One odd record should not turn a column into text.
  return !are_records && wanted.kind == Kind::kText &&
         (actual.kind == Kind::kInteger || actual.kind == Kind::kNumeric || actual.kind == Kind::kDecimal ||
          actual.kind == Kind::kEnum);
}

class Planner {
 public:
  Planner(Session& session, const Occasion& occasion)
      : session_(session),
        at_(occasion),
        source_(*occasion.reshape.source),
        table_(occasion.target.relation.schema->name) {
    for (const Column& column : at_.target.columns()) names_.push_back(column.name);
    if (at_.holding) kept_ = at_.holding->dropped;
  }

  Result<Evolution> Plan() && {
    if (at_.holding) Retire();
    Rename();
    for (const DesignedColumn& wanted : at_.design.columns) LEVADA_TRY(Provide(wanted));
    if (IsMade(at_) && !at_.settings.shard) Rekey();
    if (IsMade(at_)) Index();
    std::erase_if(to_.relaxed, [this](const std::string& name) { return !Find(name); });
    if (at_.settings.shard && !(to_.dropped.empty() && to_.renamed.empty())) {
      return Fail(ErrorKind::kConfig, "other shards may still use the column '{}'",
                  to_.renamed.empty() ? to_.dropped.front() : to_.renamed.front().first)
          .Hint(
              "once every shard's pipeline has stopped here, make the source's change in the target by hand");
    }
    return Evolution{
        std::move(to_),
        {table_, at_.reshape.source, at_.are_records, IsMade(at_), false, at_.design.key, kept_}};
  }

 private:
  [[nodiscard]] std::optional<std::size_t> Find(std::string_view name) const {
    auto found = std::ranges::find(names_, name);
    if (found == names_.end())
      found = std::ranges::find_if(names_,
                                   [&](const std::string& each) { return EqualsIgnoringCase(each, name); });
    return name.empty() || found == names_.end() ? std::nullopt
                                                 : std::optional<std::size_t>(found - names_.begin());
  }

  void Drop(std::size_t column) {
    to_.dropped.push_back(at_.target.columns()[column].name);
    names_[column].clear();
  }

  void Relax(std::size_t column) {
    if (!at_.server.is_sqlite() && !at_.target.columns()[column].nullable &&
        !IsAmong(names_[column], to_.relaxed))
      to_.relaxed.push_back(names_[column]);
  }

  /// Values that the source dropped stay until their name is used again.
  void GiveUp(const std::string& name) {
    const auto is_it = [&](const std::string& each) { return EqualsIgnoringCase(each, name); };
    if (std::erase_if(kept_, is_it) == 0 || at_.has_renamed) return;
    if (const std::optional<std::size_t> column = Find(name)) Drop(*column);
  }

  /// Deals with the columns that the source no longer has.
  void Retire() {
    for (const Column& old : at_.holding->source->columns) {
      const bool lives = std::ranges::any_of(
          source_.columns, [&](const Column& now) { return Earlier(at_, now.name) == &old; });
      const std::optional<std::size_t> column = Find(at_.settings.TargetColumn(old.name));
      if (lives || !column || at_.are_records || old.source_type == avro::kUntyped) continue;
      if (at_.has_renamed && at_.design.Find(names_[*column]) != nullptr) continue;
      if (at_.reshape.is_told && at_.settings.on_drop == OnDrop::kDrop && !at_.settings.shard) {
        Drop(*column);
        continue;
      }
      if (at_.reshape.is_told) kept_.push_back(names_[*column]);
      if (!at_.target.relation.facts[*column].has_default) Relax(*column);
    }
  }

  void Rename() {
    std::vector<std::pair<std::size_t, std::string>> moves;
    for (const auto& [before, after] : at_.reshape.renamed_columns) {
      const std::string name = at_.settings.TargetColumn(after);
      GiveUp(name);
      const std::optional<std::size_t> column = Find(at_.settings.TargetColumn(before));
      if (column && !name.empty() && name != names_[*column] && !at_.has_renamed)
        moves.emplace_back(*column, name);
    }
    for (const auto& [column, name] : moves)
      to_.renamed.emplace_back(std::exchange(names_[column], name), name);
  }

  Result<void> Provide(const DesignedColumn& wanted) {
    if (wanted.is_untyped) return {};
    const Column* now = wanted.source ? &source_.columns[*wanted.source] : nullptr;
    const Column* earlier = now ? Earlier(at_, now->name) : nullptr;
    if (now && !earlier) GiveUp(wanted.name);
    const std::optional<std::size_t> column = Find(wanted.name);
    if (!column) {
      // Otherwise it is more likely that a name is wrong, or that values are lost. The binding says so.
      const bool is_expected =
          now ? at_.are_records || (!earlier && (at_.holding || IsMade(at_) || at_.settings.shard))
              : IsMade(at_) && !wanted.is_key;
      if (is_expected) to_.added.push_back(wanted);
      return {};
    }
    if (!now) return {};
    if (earlier && !earlier->nullable && now->nullable && !wanted.is_key && at_.reshape.is_told)
      Relax(*column);
    if (MayRetype(at_, *now) && LEVADA_TRY(Retypes(*column, wanted.type))) Retype(*column, wanted);
    return {};
  }

  void Retype(std::size_t column, DesignedColumn wanted) {
    wanted.name = names_[column];
    if (!std::ranges::contains(to_.retyped, wanted.name, &DesignedColumn::name))
      to_.retyped.push_back(std::move(wanted));
  }

  Result<bool> Retypes(std::size_t column, const Type& wanted) {
    const Type& actual = at_.target.types[column];
    const bool holds = actual.Holds(wanted);
    if (holds && (wanted.Holds(actual) || !IsMade(at_))) return false;
    const auto has_row = [this](const std::string& where) {
      return QueryValue(session_, fmt::format("SELECT 1 FROM {}{} LIMIT 1", at_.server.Name(table_), where));
    };
    to_.has_no_rows = !LEVADA_TRY(has_row(""));
    if (to_.has_no_rows && !at_.are_records && !at_.settings.shard && !at_.settings.shared) return true;
    // Any other change would round or cut the rows that are there. The column stays, and takes what fits it.
    if (holds || !Widens(actual, wanted, at_.are_records)) return false;
    if (!IsIntegerToReal(actual, wanted)) return true;
    return !LEVADA_TRY(
        has_row(fmt::format(" WHERE {0} NOT BETWEEN -{1} AND {1}",
                            at_.server.Name(at_.target.columns()[column].name), std::int64_t{1} << 53)));
  }

  [[nodiscard]] Names NamesOf(const TargetIndex& index) const {
    Names names;
    for (const std::size_t column : index.columns) names.push_back(names_[column]);
    return names;
  }

  [[nodiscard]] bool IsRetyped(const std::string& name) const {
    return std::ranges::any_of(to_.retyped,
                               [&](const auto& column) { return EqualsIgnoringCase(column.name, name); });
  }

  void Rekey() {
    const Design& design = at_.design;
    if (design.key.empty() && !at_.reshape.is_told) return;  // Some sources say their key only at times.
    const auto index = std::ranges::find_if(
        at_.target.indexes, [](const auto& each) { return each.is_primary || each.name == kKeyIndex; });
    const bool has_key = index != at_.target.indexes.end();
    const Names actual = has_key ? NamesOf(*index) : Names();
    if (AreSame(actual, design.key) && (!has_key || index->is_primary == design.is_key_unique)) return;
    // A user may have given the table another key, which stands until the source's changes.
    const bool is_touched =
        std::ranges::any_of(actual, [this](const auto& name) { return name.empty() || IsRetyped(name); });
    if (at_.holding && AreSame(at_.holding->key, design.key) && !is_touched && to_.renamed.empty()) return;

    to_.rekeys = true;
    for (const std::string& name : actual) {
      if (!name.empty() && !IsAmong(name, design.key)) Relax(*Find(name));
    }
    for (const std::string& name : design.key) {
      const std::optional<std::size_t> column = Find(name);
      const DesignedColumn& wanted = *design.Find(name);
      if (column && at_.server.is_mysql() && wanted.type.is_string())
        Retype(*column, wanted);  // For its collation.
    }
  }

  void Index() {
    for (const Names& reference : at_.design.references) {
      const bool is_led = std::ranges::any_of(at_.target.indexes, [&](const TargetIndex& index) {
        const Names names = NamesOf(index);
        const bool goes =
            index.is_primary || index.name == kKeyIndex
                ? to_.rekeys
                : at_.server.is_mysql() && index.name.starts_with(kReferenceIndex) &&
                      std::ranges::any_of(names, [this](const auto& name) { return IsRetyped(name); });
        return !goes && Leads(reference, names);
      });
      if (!is_led) to_.indexed.push_back(reference);
    }
  }

  Session& session_;
  const Occasion& at_;
  const TableSchema& source_;
  const TableName& table_;
  Names names_;  ///< By column of the table, its name from now on. Empty if it is dropped.
  Names kept_;
  Alteration to_;
};

}  // namespace

Result<Evolution> Evolve(Session& session, const Occasion& occasion) {
  return Planner(session, occasion).Plan();
}

std::optional<std::size_t> ColumnThatStays(const Occasion& occasion, const DesignedColumn& wanted) {
  const std::optional<std::size_t> column = ColumnNamed(*occasion.target.relation.schema, wanted.name);
  const Holding* holding = occasion.holding;
  if (!column || (holding && (holding->is_retired || IsAmong(wanted.name, holding->dropped))))
    return std::nullopt;
  const Type& actual = occasion.target.types[*column];
  if (actual.Holds(wanted.type) || !MayRetype(occasion, occasion.reshape.source->columns[*wanted.source]))
    return column;
  return occasion.are_records && !Widens(actual, wanted.type, true) ? column : std::nullopt;
}

}  // namespace levada::sql
