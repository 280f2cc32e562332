#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "model/table_schema.h"

namespace levada {

/// A Plan for each schema that is still in use. Safe to call from many threads. A plan must not own its
/// schema.
template <typename Plan>
class PlanCache {
 public:
  /// The plan for `schema`, made as Plan(*schema, args...) the first time. Valid while the schema lives.
  template <typename... Args>
  const Plan& Get(const SchemaPtr& schema, const Args&... args) {
    const std::scoped_lock lock(mutex_);
    if (slots_.size() >= sweep_at_) {
      std::erase_if(slots_, [](const auto& entry) { return entry.second.schema.expired(); });
      sweep_at_ = std::max(kFirstSweep, slots_.size() * 2);
    }
    Slot& slot = slots_[schema.get()];
    if (slot.schema.expired()) slot = {schema, std::make_unique<const Plan>(*schema, args...)};
    return *slot.plan;
  }

 private:
  static constexpr std::size_t kFirstSweep = 64;

  struct Slot {
    std::weak_ptr<const TableSchema> schema;  ///< Tells a dead schema from a new one at the same address.
    std::unique_ptr<const Plan> plan;
  };

  std::mutex mutex_;
  std::unordered_map<const TableSchema*, Slot> slots_;
  std::size_t sweep_at_ = kFirstSweep;
};

}  // namespace levada
