#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "connectors/hudi/format/rows.h"
#include "connectors/hudi/spread/addressing.h"
#include "connectors/hudi/spread/blocks.h"
#include "connectors/hudi/spread/tasks.h"
#include "connectors/hudi/table/key_table.h"
#include "connectors/hudi/write/columns.h"
#include "connectors/hudi/write/wanted_layout.h"

namespace levada::hudi {
namespace {

Error CannotSpread(std::string_view what, const TableName& table) {
  return Fail(ErrorKind::kConfig, "{} of {} needs all its rows in one process", what, table)
      .Hint("use `levada run` for this part of the source");
}

/// An update that changes its row's key belongs to two shards, so it becomes a deletion and an insertion.
Result<void> SplitMoves(const RowKeys& keys, Edits& edits) {
  std::vector<Edit> list;
  std::string before;
  std::string after;
  for (const Edit& edit : edits.list) {
    const std::uint32_t last = edit.last_image();
    if (edit.op != Op::kUpdate || !keys.Key(edit.image, before) || !keys.Key(last, after) ||
        before == after) {
      list.push_back(edit);
      continue;
    }
    if (std::ranges::any_of(edits.absent, [&](const auto& column) { return column.second[last]; }))
      return CannotSpread("an update that changes the key and leaves out columns", edits.source->name);
    list.append_range(std::array{Edit{Op::kDelete, edit.image}, Edit{Op::kCreate, last}});
  }
  edits.list = std::move(list);
  return {};
}

class HudiDealer final : public Dealer {
 public:
  HudiDealer(TaskSite site, bool may_reject, std::size_t split, BlockOutlet send)
      : site_(std::move(site)),
        may_reject_(may_reject),
        split_(split),
        sender_(std::move(send), site_.block_memory()) {}

  Result<void> Deal(ChangeBatch& batch) override {
    Script script = LEVADA_TRY(ScriptOf(batch, converter_, site_.settings, may_reject_));
    for (Step& step : script.steps) LEVADA_TRY(std::visit([this](auto& each) { return Do(each); }, step));
    return {};
  }

  Result<std::string> Finish() override {
    LEVADA_TRY(sender_.Flush());
    DealReport report;
    for (auto& [path, target] : by_path_) {
      for (const auto& [name, place] : target.places) target.dealt.bytes[name] = place.bytes;
      report[path] = std::move(target.dealt);
    }
    return Encode(report);
  }

 private:
  struct Place {
    Lane lane;
    double bytes = 0;
  };
  struct Target {
    std::unique_ptr<Table> table;
    Dealt dealt;
    std::vector<Layout> layouts;  ///< For each of the shapes.
    std::unordered_map<std::string, Place> places;
  };

  static Result<void> Do(const Truncate& truncate) { return CannotSpread("a truncation", truncate.table); }

  /// A copy announces each table, which may have no row to show that it exists.
  Result<void> Do(const std::shared_ptr<const SchemaChange>& change) {
    if (change->before || change->dropped) return CannotSpread("a change to the definition", change->table);
    if (!change->after) return {};
    Target& target = *LEVADA_TRY(TargetOf(change->table));
    LEVADA_TRY(LayoutFor(target, {change->after, false, LEVADA_TRY(StoredFields(*change->after))}));
    return {};
  }

  Result<void> Do(Edits& edits) {
    if (edits.are_cascades()) return CannotSpread("a foreign key's cascade to the rows", edits.source->name);
    Target& target = *LEVADA_TRY(TargetOf(edits.source->name));
    return Deal(target, edits).While("writing {}", target.table->path());
  }

  Result<Target*> TargetOf(const TableName& source) {
    Target*& target = by_source_[source];
    if (target == nullptr) {
      const std::string path = site_.location.PathOf(source);
      if (!by_path_.contains(path)) {
        auto table = LEVADA_TRY(site_.brief.Open(site_.storage, path));
        by_path_[path] = {std::move(table)};
      }
      target = &by_path_.at(path);
    }
    return target;
  }

  /// Notes the shape, if it is new. The result is valid until the next call.
  Result<const Layout*> LayoutFor(Target& target, DealtShape shape) const {
    std::vector<DealtShape>& shapes = target.dealt.shapes;
    for (std::size_t at = shapes.size(); at-- > 0;) {
      const TableSchema& known = *shapes[at].source;
      const bool is_alike = &known == shape.source.get() ||
                            (known.name == shape.source->name && known.key == shape.source->key &&
                             known.columns == shape.source->columns);
      if (is_alike && shapes[at].are_records == shape.are_records && shapes[at].fields->Equals(*shape.fields))
        return &target.layouts[at];
    }
    const Table& table = *target.table;
    Layout layout =
        LEVADA_TRY(WantedLayout(table, table.layout, site_.settings, *shape.source, shape.are_records));
    std::ranges::sort(layout.source_columns);  // As the writer has them, when they make a key.
    shape.addressing = Addressing::Signature(layout, table.fields, *shape.fields);
    shapes.push_back(std::move(shape));
    return &target.layouts.emplace_back(std::move(layout));
  }

  Result<void> Deal(Target& target, Edits& edits) {
    const Table& table = *target.table;
    const Layout& layout =
        *LEVADA_TRY(LayoutFor(target, {edits.source, edits.are_records, edits.images->schema()}));
    const Addressing addressing = LEVADA_TRY(Addressing::Of(layout, table.fields, edits.images));
    if (layout.mirrors) LEVADA_TRY(SplitMoves(addressing.keys(), edits));

    const Operation operation = site_.settings.operation;
    std::string text;
    if (operation == Operation::kOverwrite || operation == Operation::kDeletePartition) {
      for (const Edit& edit : edits.list) {
        LEVADA_TRY(addressing.keys().Partition(edit.last_image(), text));
        target.dealt.displaced.insert(text);
      }
      if (operation == Operation::kDeletePartition) return {};
    }

    const double row_bytes =
        static_cast<double>(BytesOf(*edits.images)) / static_cast<double>(edits.images->num_rows());
    std::vector<std::uint32_t> shards;
    shards.reserve(edits.list.size());
    for (const Edit& edit : edits.list) {
      LEVADA_TRY(addressing.Place(edit, text));
      const auto [entry, is_new] = target.places.try_emplace(text);
      if (is_new) entry->second.lane = site_.brief.LaneOf(table.path(), text);
      entry->second.bytes += row_bytes;
      shards.push_back(ShardOf(layout, entry->second.lane, addressing, edit, text));
    }
    target.dealt.rows += shards.size();
    return sender_.Add(table.path(), edits, shards);
  }

  /// `key` is room to work in.
  std::uint32_t ShardOf(const Layout& layout, const Lane& lane, const Addressing& addressing,
                        const Edit& edit, std::string& key) const {
    // Where batches end differs from attempt to attempt, so rows with no key all go with their split.
    if (lane.count == 1 || (layout.key.empty() && !layout.mirrors)) return ShardOfBucket(lane, split_);
    const std::uint32_t image = addressing.Key(edit, key);
    return layout.buckets == 0 ? ShardOfKey(lane, key) : ShardOfBucket(lane, addressing.keys().Bucket(image));
  }

  const TaskSite site_;
  const bool may_reject_;
  const RowConverter converter_;
  const std::size_t split_;
  BlockSender sender_;
  std::map<std::string, Target> by_path_;
  std::map<TableName, Target*> by_source_;
};

}  // namespace

std::uint32_t ShardOfKey(const Lane& lane, std::string_view key) {
  return ShardOfBucket(lane, KeyHash::Of(key).low >> 1);
}

std::unique_ptr<Dealer> MakeDealer(TaskSite site, bool may_reject, std::size_t split, BlockOutlet send) {
  return std::make_unique<HudiDealer>(std::move(site), may_reject, split, std::move(send));
}

}  // namespace levada::hudi
