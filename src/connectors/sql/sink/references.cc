#include "connectors/sql/sink/references.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "model/loose_text.h"

namespace levada::sql {
namespace {

/// The parents and children whose references are all vaguely equal.
struct Family {
  std::vector<Spelling> changed;
  std::vector<Spelling> unchanged;
  std::map<Reference, Spelling> strays;  ///< Children that spell none of the changed parents exactly.
};

class Speller {
 public:
  Speller(const Binding& child, const Fields& fields) {
    for (const Field* field : fields)
      is_text_.push_back(child.source->columns[*field->source].type == ValueType::kText);
  }

  [[nodiscard]] std::string Vague(const Reference& reference) const { return Join(reference, VagueText); }

  [[nodiscard]] Spelling Spell(const Reference& reference) const {
    Spelling spelling{Join(reference, nullptr), Join(reference, LooseText)};
    for (std::size_t i = 0; i < reference.size(); ++i)
      spelling.is_plain = spelling.is_plain && (!is_text_[i] || IsPlainText(reference[i].value_or("")));
    return spelling;
  }

 private:
  [[nodiscard]] std::string Join(const Reference& reference, std::string (*fold)(std::string_view)) const {
    std::string joined;
    for (std::size_t i = 0; i < reference.size(); ++i) {
      const std::optional<std::string> part =
          is_text_[i] && fold != nullptr ? reference[i].transform(fold) : reference[i];
      AppendFramed(part ? Value(*part) : Value(), joined);
    }
    return joined;
  }

  std::vector<bool> is_text_;
};

/// Visits each spelling of the table's references once.
Result<void> ForEachSpelling(Tenure& tenure, TableWriter& table, const Fields& fields,
                             const std::function<void(Reference)>& visit) {
  LEVADA_TRY(table.Flush());
  std::string clauses = table.statements().Where("") + " GROUP BY " + NameList(fields);
  for (const Field* field : fields) {
    if (field->is_loose) clauses += "," + ExactlyOf(tenure.server(), *field);
  }
  return table.statements().Read(fields, clauses, [&](const std::shared_ptr<Sheet>& sheet) {
    for (std::size_t i = 0; i < sheet->size(); ++i) visit(ReferenceOf(fields, sheet->row(i)));
  });
}

Kinship KinshipWith(const Spelling& row, const Family& family) {
  Kinship found = Kinship::kNotChild;
  for (const Spelling& parent : family.changed) {
    const Kinship kinship = KinshipOf(row, parent, family.unchanged);
    if (kinship == Kinship::kChild) return kinship;
    if (kinship == Kinship::kUnknown) found = kinship;
  }
  return found;
}

}  // namespace

Fields FieldsOf(const Binding& binding, const std::vector<std::string>& columns) {
  Fields fields;
  for (const std::string& column : columns) fields.push_back(binding.Find(column));
  return std::ranges::contains(fields, nullptr) ? Fields() : fields;
}

Reference ReferenceOf(const Fields& fields, const Value* row) {
  Reference reference;
  for (const Field* field : fields) {
    const Value value = field->In(row);
    reference.push_back(value.has_text() ? std::optional<std::string>(value.text()) : std::nullopt);
  }
  return reference;
}

Result<std::vector<Reference>> OtherSpellings(Tenure& tenure, const Cascade& cascade, TableWriter& child,
                                              TableWriter* parent) {
  const ForeignKey& key = cascade.key;
  const Fields fields = FieldsOf(child.binding(), key.columns);
  const Speller speller(child.binding(), fields);
  std::map<std::string, Family> families;
  for (const Reference& changed : cascade.parents)
    families[speller.Vague(changed)].changed.push_back(speller.Spell(changed));

  bool has_strays = false;
  LEVADA_TRY(ForEachSpelling(tenure, child, fields, [&](Reference reference) {
    const auto family = families.find(speller.Vague(reference));
    if (family == families.end()) return;
    Spelling spelling = speller.Spell(reference);
    const std::vector<Spelling>& changed = family->second.changed;
    if (std::ranges::contains(changed, spelling.exact, &Spelling::exact)) return;
    if (parent == nullptr &&
        std::ranges::none_of(changed, [&](const auto& each) { return IsLikelyEqual(spelling, each); }))
      return;
    family->second.strays.emplace(std::move(reference), std::move(spelling));
    has_strays = true;
  }));
  if (!has_strays) return {};

  const Fields parent_fields = parent == nullptr ? Fields() : FieldsOf(parent->binding(), key.parent_columns);
  if (parent_fields.empty()) {
    return Fail(ErrorKind::kFailed,
                "a row refers to {} by text that is like a changed row's, and only that table can tell "
                "whether {} reaches it",
                key.parent, key.name)
        .Hint("capture that table too");
  }
  LEVADA_TRY(ForEachSpelling(tenure, *parent, parent_fields, [&](const Reference& reference) {
    const auto family = families.find(speller.Vague(reference));
    if (family != families.end() && reference != cascade.after)
      family->second.unchanged.push_back(speller.Spell(reference));
  }));

  std::vector<Reference> children;
  for (const Family& family : families | std::views::values) {
    for (const auto& [reference, spelling] : family.strays) {
      const Kinship kinship = KinshipWith(spelling, family);
      if (kinship == Kinship::kChild) children.push_back(reference);
      if (kinship != Kinship::kUnknown) continue;
      return Fail(ErrorKind::kFailed,
                  "a row refers to {} by text that is only like a changed row's, and only the collation can "
                  "tell whether {} reaches it",
                  key.parent, key.name)
          .Hint("in the target, give such rows their parents' own spelling");
    }
  }
  return children;
}

}  // namespace levada::sql
