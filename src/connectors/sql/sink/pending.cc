#include "connectors/sql/sink/pending.h"

#include <algorithm>

namespace levada::sql {

bool IsPartial(const Binding& binding, const Value* row) {
  return std::ranges::any_of(binding.sourced,
                             [&](const Field* field) { return row[*field->source].is_absent(); });
}

std::string_view Pending::KeyOf(const Value* row) {
  if (binding_.key.size() == 1) return binding_.key.front()->In(row).text();
  joined_.clear();
  for (const Field* field : binding_.key) AppendFramed(field->In(row), joined_);
  auto* kept = static_cast<char*>(memory_.allocate(joined_.size(), 1));
  return {kept, std::ranges::copy(joined_, kept).out};
}

std::pair<Change&, bool> Pending::At(const Value* row) {
  const auto [place, is_first] = places_.try_emplace(KeyOf(row), changes_.size());
  if (is_first) changes_.emplace_back();
  return {changes_[place->second], is_first};
}

bool Pending::Put(Row row, bool is_new) {
  auto [change, is_first] = At(row);
  if (is_first || change.is_gone) {
    change.is_new = is_new || change.is_gone;
  } else {
    for (const Field* field : binding_.sourced) {
      const Value earlier = change.row[*field->source];
      Value& value = row[*field->source];
      if (value.is_absent() || (field->is_kept && !earlier.is_absent())) value = earlier;
    }
  }
  change.row = row;
  change.is_gone = false;
  change.is_partial = IsPartial(binding_, row);
  return !(change.is_partial && change.is_new);
}

void Pending::Remove(Row row) { At(row).first = {.row = row, .removes = true, .is_gone = true}; }

}  // namespace levada::sql
