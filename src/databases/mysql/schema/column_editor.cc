#include "databases/mysql/schema/column_editor.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "databases/mysql/text/charset.h"
#include "databases/mysql/text/names.h"

namespace levada::mysql {
namespace {

constexpr std::uint64_t kLongestVarChar = 65535;
constexpr unsigned kWidestCharacter = 4;

/// Bytes that TINYTEXT, TEXT, MEDIUMTEXT and LONGTEXT hold.
constexpr std::array<std::uint64_t, 4> kTextCapacities = {0xFF, 0xFFFF, 0xFFFFFF, 0xFFFFFFFF};

std::uint64_t CapacityOf(SqlType text) {
  return kTextCapacities.at(std::to_underlying(text) - std::to_underlying(SqlType::kTinyText));
}

SqlType TextThatHolds(std::uint64_t bytes) {
  for (const SqlType type : {SqlType::kTinyText, SqlType::kText, SqlType::kMediumText}) {
    if (bytes <= CapacityOf(type)) return type;
  }
  return SqlType::kLongText;
}

/// Settles a type that is given in characters: TEXT(n), and a VARCHAR too long to be one.
Result<void> FitType(std::uint64_t text_length, ColumnDef& column) {
  const auto type_for = [&](unsigned width) {
    if (text_length != 0) return TextThatHolds(text_length * width);
    const std::uint64_t bytes = std::uint64_t{column.length} * width;
    return column.type == SqlType::kVarChar && bytes > kLongestVarChar ? TextThatHolds(bytes) : column.type;
  };
  const Charset* charset = Charset::Named(column.charset);
  // A table map tells a VARCHAR from a TEXT, so a long VARCHAR may stand until then.
  if (charset == nullptr && text_length != 0 && type_for(1) != type_for(kWidestCharacter)) {
    return Fail(ErrorKind::kBadData, "the type of {} depends on a character set that is not known",
                column.name);
  }
  column.type = type_for(charset == nullptr ? 1 : charset->max_bytes_per_character());
  if (IsTextOrBlob(column.type)) column.length = 0;
  return {};
}

Result<std::string> ResolveLabel(const ColumnSpec::Label& label, const ColumnDef& column) {
  const Charset* charset = Charset::Named(column.charset);
  if (charset == nullptr && label.is_bytes) {
    return Fail(ErrorKind::kBadData, "a label of {} is in a character set that is not known", column.name);
  }
  std::string text = label.is_bytes ? charset->ToUtf8(label.text) : label.text;
  if (charset != nullptr && !charset->CanHold(text)) {
    return Fail(ErrorKind::kBadData, "{} cannot hold a label of {}", column.charset, column.name);
  }
  if (column.charset != kBinaryCharset) text.erase(text.find_last_not_of(' ') + 1);
  return text;
}

/// CONVERT TO CHARACTER SET, for a column that the statement does not redefine.
Result<void> Convert(ColumnDef& column, const std::string& charset) {
  if (!HasCharset(column.type) || column.charset == kBinaryCharset) return {};
  const Charset* from = Charset::Named(column.charset);
  const Charset* to = Charset::Named(charset);
  if ((from == nullptr || to == nullptr) && column.type != SqlType::kChar &&
      column.type != SqlType::kVarChar) {
    return Fail(ErrorKind::kBadData, "{} is converted from or to a character set that is not known",
                column.name);
  }
  column.charset = charset;

  // The server keeps the bytes of labels and reads them anew.
  for (const std::string& label : column.labels) {
    if (from != to && !(from->IsUtf8Already(label) && to->IsUtf8Already(label) && to->CanHold(label))) {
      return Fail(ErrorKind::kBadData, "the conversion garbles the labels of {}", column.name);
    }
  }
  if (!IsTextOrBlob(column.type)) return FitType(0, column);
  const std::uint64_t characters = CapacityOf(column.type) / from->max_bytes_per_character();
  column.type = std::max(column.type, TextThatHolds(characters * to->max_bytes_per_character()));
  return {};
}

class ColumnEditor {
 public:
  ColumnEditor(const TableDef& before, const std::string& charset, bool converts)
      : before_(before), charset_(charset), converts_(converts) {}

  Result<EditedColumns> Apply(const TableChange& change) {
    for (const ColumnDef& column : before_.columns) slots_.push_back({column.name, column});
    for (const Removal& removal : change.removals) {
      if (removal.kind == Removal::Kind::kColumn) LEVADA_TRY(Drop(removal));
    }
    // Every column has its new name before any is placed.
    for (const ColumnChange& clause : change.columns) {
      if (!clause.old_name.empty()) LEVADA_TRY(Redefine(clause));
    }
    for (const ColumnChange& clause : change.columns) LEVADA_TRY(Place(clause));
    return Finish();
  }

 private:
  struct Slot {
    std::string old_name;
    ColumnDef column;
    const ColumnChange* clause = nullptr;
  };

  std::vector<Slot>::iterator FindUntouched(const std::string& name) {
    return std::ranges::find_if(
        slots_, [&](const Slot& slot) { return slot.clause == nullptr && SameName(slot.old_name, name); });
  }

  std::vector<Slot>::iterator FindByNewName(const std::string& name) {
    return std::ranges::find_if(slots_, [&](const Slot& slot) { return SameName(slot.column.name, name); });
  }

  static Error NoSuchColumn(const std::string& name) {
    return Fail(ErrorKind::kBadData, "the table was not known to have a column {}", name);
  }

  [[nodiscard]] Result<ColumnDef> Resolve(ColumnSpec spec) const {
    if (converts_ && spec.column.charset != kBinaryCharset) spec.column.charset.clear();
    return ResolveColumn(spec, charset_);
  }

  Result<void> Drop(const Removal& removal) {
    const auto slot = FindUntouched(removal.name);
    if (slot != slots_.end()) {
      slots_.erase(slot);
    } else if (!removal.conditional) {
      return NoSuchColumn(removal.name);
    }
    return {};
  }

  Result<void> Redefine(const ColumnChange& clause) {
    const auto slot = FindUntouched(clause.old_name);
    if (slot == slots_.end()) return NoSuchColumn(clause.old_name);
    slot->clause = &clause;
    if (clause.only_renames) {
      slot->column.name = clause.spec.column.name;
    } else {
      slot->column = LEVADA_TRY(Resolve(clause.spec));
    }
    return {};
  }

  Result<void> Place(const ColumnChange& clause) {
    Slot slot;
    if (clause.old_name.empty()) {
      slot = {clause.spec.column.name, LEVADA_TRY(Resolve(clause.spec)), &clause};
    } else if (clause.first || !clause.after.empty()) {
      const auto old_place = std::ranges::find(slots_, &clause, &Slot::clause);
      slot = std::move(*old_place);
      slots_.erase(old_place);
    } else {
      return {};
    }

    auto place = clause.first ? slots_.begin() : slots_.end();
    if (!clause.after.empty()) {
      place = FindByNewName(clause.after);
      if (place == slots_.end()) return NoSuchColumn(clause.after);
      ++place;
    }
    slots_.insert(place, std::move(slot));
    return {};
  }

  Result<EditedColumns> Finish() {
    if (slots_.empty()) return Fail(ErrorKind::kBadData, "it leaves the table with no column");
    EditedColumns edited;
    edited.columns.reserve(slots_.size());
    std::set<std::string> names;
    for (Slot& slot : slots_) {
      if (!names.insert(FoldName(slot.column.name)).second) {
        return Fail(ErrorKind::kBadData, "the table was known to have a column {} already", slot.column.name);
      }
      if (converts_ && (slot.clause == nullptr || slot.clause->only_renames)) {
        LEVADA_TRY(Convert(slot.column, charset_));
      }
      edited.columns.push_back(std::move(slot.column));
      edited.old_names.push_back(std::move(slot.old_name));
    }
    return edited;
  }

  const TableDef& before_;
  const std::string& charset_;
  bool converts_;
  std::vector<Slot> slots_;
};

}  // namespace

Result<ColumnDef> ResolveColumn(const ColumnSpec& spec, const std::string& table_charset) {
  ColumnDef column = spec.column;
  if (!HasCharset(column.type)) return column;
  if (column.charset.empty()) column.charset = table_charset;
  LEVADA_TRY(FitType(spec.text_length, column));
  for (const ColumnSpec::Label& label : spec.labels) {
    column.labels.push_back(LEVADA_TRY(ResolveLabel(label, column)));
  }
  return column;
}

const ColumnDef* EditedColumns::Successor(const std::string& old_name) const {
  const auto found =
      std::ranges::find_if(old_names, [&](const std::string& name) { return SameName(name, old_name); });
  return found == old_names.end() ? nullptr : &columns[found - old_names.begin()];
}

Result<EditedColumns> EditColumns(const TableDef& before, const TableChange& change,
                                  const std::string& charset, bool converts) {
  return ColumnEditor(before, charset, converts).Apply(change);
}

}  // namespace levada::mysql
