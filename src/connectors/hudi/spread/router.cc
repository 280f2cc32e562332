#include <arrow/array.h>
#include <arrow/type.h>

#include <functional>
#include <unordered_map>
#include <utility>

#include "connectors/hudi/spread/addressing.h"
#include "connectors/hudi/spread/blocks.h"
#include "connectors/hudi/spread/tasks.h"
#include "connectors/hudi/table/merge.h"
#include "connectors/hudi/write/key_index.h"

namespace levada::hudi {
namespace {

/// Starts a block of StoredKeys, and none of Arrow's.
constexpr std::string_view kKeysMark = "keys";
/// Stands for the owner of a key that the groups of several tasks have.
constexpr std::uint32_t kSeveral = UINT32_MAX;

struct StoredKey {
  KeyHash hash;
  std::uint32_t owner = 0;  ///< The shard of the task that writes its group.
  std::uint32_t is_deleted = 0;
};

std::uint64_t ScopeOf(const std::string& path, const std::string& place) {
  return KeyHash::Of(Join(path, place)).high;
}

class KeySender {
 public:
  KeySender(const BlockOutlet& send, std::size_t memory) : send_(send), most_bytes_(memory) {}

  Result<void> Add(std::uint32_t shard, const StoredKey& key) {
    blocks_.try_emplace(shard, kKeysMark)
        .first->second.append(reinterpret_cast<const char*>(&key), sizeof key);
    bytes_ += sizeof key;
    return bytes_ >= most_bytes_ ? Flush() : Result<void>();
  }

  Result<void> Flush() {
    bytes_ = 0;
    for (const auto& [shard, block] : std::exchange(blocks_, {})) LEVADA_TRY(send_(shard, block));
    return {};
  }

 private:
  const BlockOutlet& send_;
  const std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::map<std::uint32_t, std::string> blocks_;
};

class Router {
 public:
  Router(const TaskSite& site, std::uint32_t shard, const BlockOutlet& send)
      : site_(site), shard_(shard), sender_(send, site.block_memory()) {}

  Result<void> Run(const BlockInlet& receive) {
    bool has_rows = false;
    while (std::optional<std::string> block = LEVADA_TRY(receive())) {
      if (block->starts_with(kKeysMark)) {
        if (has_rows) return Fail(ErrorKind::kFailed, "the driver sent a table's keys after its rows");
        LEVADA_TRY(Learn(std::string_view(*block).substr(kKeysMark.size())));
      } else {
        has_rows = true;
        LEVADA_TRY(Route(LEVADA_TRY(Block::Decode(*std::move(block)))));
      }
    }
    return sender_.Flush();
  }

 private:
  /// A key that is only deleted goes back to its group, where Spark would look for it.
  Result<void> Learn(std::string_view keys) {
    for (; keys.size() >= sizeof(StoredKey); keys.remove_prefix(sizeof(StoredKey))) {
      const auto key = Load<StoredKey>(keys.data());
      const std::optional<Whereabouts> known = LEVADA_TRY(owners_.Find(key.hash));
      if (known && key.is_deleted != 0) continue;
      const bool has_twin = known && known->deleted_from == 0 && known->group != key.owner;
      owners_.Put(key.hash, {has_twin ? kSeveral : key.owner, key.is_deleted});
    }
    return owners_.bytes() > site_.settings.pending_bytes() ? owners_.Spill() : Result<void>();
  }

  Result<void> Route(const Block& block) {
    const TableBrief& table = site_.brief.tables.at(block.path);
    std::vector<std::uint32_t> shards(block.edits.list.size(), shard_);
    if (!table.is_looked_up) return sender_.Add(block.path, block.edits, shards);

    const Addressing addressing = LEVADA_TRY(Addressing::Of(table.layout, table.fields, block.edits.images));
    std::string place;
    std::string key;
    std::unordered_map<std::string, std::uint64_t> scopes;
    for (std::size_t at = 0; at < shards.size(); ++at) {
      LEVADA_TRY(addressing.Place(block.edits.list[at], place));
      const auto [scope, is_new] = scopes.try_emplace(place);
      if (is_new) scope->second = ScopeOf(block.path, place);
      addressing.Key(block.edits.list[at], key);
      const std::optional<Whereabouts> owner = LEVADA_TRY(owners_.Find(KeyHash::Of(key, scope->second)));
      if (!owner) continue;
      if (owner->group == kSeveral) {
        return Fail(ErrorKind::kConfig,
                    "{} has the key of a row in several file groups, as inserts can leave it", block.path)
            .Hint("use `levada run`, which merges them");
      }
      shards[at] = owner->group;
    }
    return sender_.Add(block.path, block.edits, shards);
  }

  const TaskSite& site_;
  const std::uint32_t shard_;
  BlockSender sender_;
  KeyIndex owners_{0, site_.settings.spill_directory};  ///< With shards in place of groups.
};

}  // namespace

Result<void> LookUpKeys(const TaskSite& site, const WriteTask& task, const BlockOutlet& send) {
  KeySender sender(send, site.block_memory());
  for (const auto& [path, groups] : task.groups) {
    const std::unique_ptr<Table> table = LEVADA_TRY(site.brief.Open(site.storage, path));
    for (const FileGroup& group : groups) {
      const std::string place = table->layout.global ? "" : group.partition;
      const Lane lane = site.brief.LaneOf(path, place);
      const std::uint64_t scope = ScopeOf(path, place);
      const auto add = [&](bool are_deleted, const Rows& rows) -> Result<void> {
        for (std::size_t row = 0; row < rows.size(); ++row) {
          std::string_view key = rows.keys->GetView(row);
          if (table->layout.key.empty()) key = key.substr(0, key.rfind('-'));  // Equal rows are numbered.
          LEVADA_TRY(sender.Add(ShardOfKey(lane, key),
                                {KeyHash::Of(key, scope), task.shard, are_deleted ? 1U : 0U}));
        }
        return {};
      };
      LEVADA_TRY(Merge(site.storage, Layers::Committed(*table, group), {arrow::schema(arrow::FieldVector())},
                       std::bind_front(add, false), std::bind_front(add, true)));
    }
  }
  return sender.Flush();
}

Result<void> RouteRows(const TaskSite& site, const WriteTask& task, const BlockInlet& receive,
                       const BlockOutlet& send) {
  return Router(site, task.shard, send).Run(receive);
}

}  // namespace levada::hudi
