#include "connectors/sql/sink/busy_writers.h"

#include <algorithm>
#include <functional>
#include <ranges>

namespace levada::sql {

Result<void> BusyWriters::Turn(TableWriter& writer) {
  if (listed_.insert(&writer).second) writers_.push_back(&writer);
  if (!writer.binding().target.relatives.has_foreign_keys || ordered_ == &writer) return {};
  LEVADA_TRY(FlushOrdered());
  ordered_ = &writer;
  return {};
}

Result<void> BusyWriters::Dismiss(TableWriter& writer) {
  LEVADA_TRY(writer.Flush());
  if (listed_.erase(&writer) > 0) std::erase(writers_, &writer);
  if (ordered_ == &writer) ordered_ = nullptr;
  return {};
}

Result<void> BusyWriters::Flush() {
  for (TableWriter* writer : writers_) LEVADA_TRY(writer->Flush());
  writers_.clear();
  listed_.clear();
  return {};
}

Result<void> BusyWriters::FlushOrdered() { return ordered_ == nullptr ? Result<void>() : ordered_->Flush(); }

Result<void> BusyWriters::KeepWithin(std::size_t bytes) {
  if (HeldBytes() <= bytes) return {};
  for (TableWriter* writer : writers_) LEVADA_TRY(writer->Ease());
  return HeldBytes() > bytes / 2 ? Flush() : Result<void>();
}

std::size_t BusyWriters::HeldBytes() const {
  return std::ranges::fold_left(writers_ | std::views::transform(&TableWriter::bytes), std::size_t{0},
                                std::plus());
}

}  // namespace levada::sql
