#include "connectors/hudi/write/cascades.h"

#include <arrow/record_batch.h>

#include <algorithm>

#include "base/strings.h"
#include "connectors/hudi/format/fields.h"

namespace levada::hudi {
namespace {

using Names = std::vector<std::string>;

/// Bounds the memory of what is put off.
constexpr std::size_t kMostParents = 200'000;

bool IsAmong(const std::string& column, const Names& names) {
  return std::ranges::any_of(names, [&](const std::string& name) {
    return EqualsIgnoringCase(StoredName(name), StoredName(column));
  });
}

bool Overlap(const Names& a, const Names& b) {
  return std::ranges::any_of(a, [&](const std::string& column) { return IsAmong(column, b); });
}

bool Covers(const Names& all, const Names& some) {
  return std::ranges::all_of(some, [&](const std::string& column) { return IsAmong(column, all); });
}

}  // namespace

std::vector<Cascades::Child> Cascades::ChildrenOf(const TableName& parent) const {
  std::vector<Child> children;
  for (const auto& [name, writer] : mirrors_) {
    for (const ForeignKey& key : writer->table().layout.foreign_keys) {
      if (key.parent == parent) children.emplace_back(writer, &key);
    }
  }
  return children;
}

void Cascades::MarkReached(const TableName& table) {
  if (!reached_.insert(table).second) return;
  for (const auto& [child, key] : ChildrenOf(table)) MarkReached(child->table().layout.source);
}

Cascade& Cascades::Waiting(TableWriter& child, const ForeignKey& key, Op op) {
  for (Cascade& cascade : waiting_) {
    if (&cascade.child() == &child && cascade.key() == key && cascade.op() == op) return cascade;
  }
  MarkReached(child.table().layout.source);
  const auto parent = mirrors_.find(key.parent);
  return waiting_.emplace_back(child, parent == mirrors_.end() ? nullptr : parent->second, key, op);
}

/// Whether later changes, or the child's own children, know its rows by the columns of `key`.
bool Cascades::ChangesIdentity(const Layout& child, const ForeignKey& key) const {
  return Overlap(key.columns, child.key) ||
         std::ranges::any_of(ChildrenOf(child.source), [&](const Child& next) {
           return Overlap(key.columns, next.second->parent_columns);
         });
}

Result<void> Cascades::Add(const Edits& cascades) {
  const auto found = mirrors_.find(cascades.source->name);
  if (found == mirrors_.end()) return {};  // It has never had a row.
  TableWriter& child = *found->second;
  // One that follows no foreign key is about the rows that hold its very values.
  ForeignKey key =
      cascades.source->foreign_keys.empty() ? ForeignKey() : cascades.source->foreign_keys.front();
  key.columns.clear();  // A transform may have renamed them.
  for (const Column& column : cascades.source->columns) key.columns.push_back(column.name);

  for (const Edit& edit : cascades.list) {
    const BatchPtr before = cascades.images->Slice(edit.image, 1);
    const Reference reference(*before, key.columns);
    // Removals give the same result in any order, and so do updates of different values.
    const bool conflicts = std::ranges::any_of(waiting_, [&](const Cascade& other) {
      if ((other.op() == Op::kCascadeUpdate) != (edit.op == Op::kCascadeUpdate)) return true;
      return edit.op == Op::kCascadeUpdate && &other.child() == &child &&
             (other.key() == key ? other.MayMatch(reference, 0) : Overlap(other.key().columns, key.columns));
    });
    if (conflicts) LEVADA_TRY(Settle());
    Cascade& cascade = Waiting(child, key, edit.op);
    LEVADA_TRY(cascade.Add(before, cascades.images->Slice(edit.last_image(), 1), key.columns));
    if (cascade.size() >= kMostParents ||
        (edit.op != Op::kCascadeDelete && ChangesIdentity(child.table().layout, key))) {
      LEVADA_TRY(Settle());
    }
  }
  return {};
}

/// Whether Add could settle before it has had all the cascades of the next row that `parent` loses.
bool Cascades::WouldSettleMidway(const TableName& parent) const {
  const auto is_due = [](const Cascade& each) {
    return each.op() == Op::kCascadeUpdate || each.size() + 1 >= kMostParents;
  };
  return std::ranges::any_of(waiting_, is_due) ||
         std::ranges::any_of(ChildrenOf(parent), [&](const Child& each) {
           const auto& [child, key] = each;
           return key->on_delete == ReferentialAction::kSetNull &&
                  ChangesIdentity(child->table().layout, *key);
         });
}

Result<bool> Cascades::DependsOnDelay(TableWriter& writer, const Edits& edits) const {
  const Layout& layout = writer.table().layout;
  const bool writes =
      std::ranges::any_of(edits.list, [](const Edit& edit) { return edit.op != Op::kDelete; });
  // Matching text may ask what rows the parent has.
  const auto asks_table = [&](const Cascade& each) {
    return each.is_on_text() && each.key().parent == layout.source;
  };
  if (std::ranges::any_of(waiting_, asks_table) && (writes || WouldSettleMidway(layout.source))) return true;
  if (!reached_.contains(layout.source)) return false;
  if (layout.key.empty()) return true;
  if (!writes) return false;

  // A row that is written now must not be taken for one that was there then.
  for (const Cascade& cascade : waiting_) {
    if (&cascade.child() != &writer) continue;
    const Reference reference(*edits.images, cascade.key().columns);
    for (const Edit& edit : edits.list) {
      if (edit.op != Op::kDelete && cascade.MayMatch(reference, edit.last_image())) return true;
    }
  }

  // Nor may it take the place of a row that is due to go, and whose own children are yet to be found.
  const std::vector<Child> children = ChildrenOf(layout.source);
  if (children.empty()) return false;
  for (const auto& [child, key] : children) {
    if (!Covers(key->parent_columns, layout.key) ||
        Reference(*edits.images, key->parent_columns).has_text()) {
      return true;
    }
  }
  const RowKeys keys(layout, *edits.images);
  std::string old_key;
  std::string new_key;
  for (const Edit& edit : edits.list) {
    if (edit.op == Op::kDelete || !keys.Key(edit.last_image(), new_key)) continue;
    const bool keeps_key = edit.op == Op::kUpdate && keys.Key(edit.image, old_key) && old_key == new_key;
    if (!keeps_key && LEVADA_TRY(writer.GroupOf(new_key))) return true;
  }
  return false;
}

Result<void> Cascades::MakeWayFor(TableWriter& writer, const Edits& edits) {
  return !waiting_.empty() && LEVADA_TRY(DependsOnDelay(writer, edits)) ? Settle() : Result<void>();
}

Result<void> Cascades::PassOn(const Cascade& done, const BatchPtr& before, const BatchPtr& after) {
  for (const auto& [child, key] : ChildrenOf(done.child().table().layout.source)) {
    const ReferentialAction action = after ? key->on_update : key->on_delete;
    if (action == ReferentialAction::kNone || (after && !Overlap(done.key().columns, key->parent_columns)))
      continue;
    const Op follows = after ? Op::kCascadeUpdate : Op::kCascadeDelete;
    const Op op = action == ReferentialAction::kSetNull ? Op::kCascadeSetNull : follows;
    LEVADA_TRY(Waiting(*child, *key, op).Add(before, after, key->parent_columns));
  }
  return {};
}

Result<void> Cascades::Settle() {
  while (!waiting_.empty()) {
    Cascade cascade = std::move(waiting_.front());
    waiting_.pop_front();
    const auto pass_on = [&](const BatchPtr& before, const BatchPtr& after) {
      return PassOn(cascade, before, after);
    };
    LEVADA_TRY(cascade.Run(pass_on).While("cascading to {}", cascade.child().table().path()));
  }
  reached_.clear();
  return {};
}

}  // namespace levada::hudi
