#include "engine/reconcile/spool.h"

#include <algorithm>

#include "base/byte_reader.h"

namespace levada::reconcile {
namespace {

constexpr std::size_t kLargestBlock = 64 << 10;
constexpr std::size_t kLeastBlocksInMemory = 16;
constexpr std::size_t kHeaderBytes = 2 * sizeof(std::uint32_t);

}  // namespace

std::size_t Scratch::block_bytes() const {
  return std::clamp<std::size_t>(allowance_ / kLeastBlocksInMemory, 1, kLargestBlock);
}

Result<Scratch::Block> Scratch::Put(std::string_view bytes) {
  if (memory_.size() + bytes.size() <= allowance_) {
    memory_.Append(bytes);
    return Block{memory_.size() - bytes.size(), bytes.size()};
  }
  if (!file_) file_ = LEVADA_TRY(File::Temporary(directory_));
  LEVADA_TRY(file_->WriteAt(file_size_, bytes));
  file_size_ += bytes.size();
  return Block{file_size_ - bytes.size(), bytes.size(), true};
}

Result<void> Scratch::Get(const Block& block, ByteBuffer& into) const {
  into.Truncate(0);
  if (!block.is_on_disk) {
    into.Append(memory_.view().substr(block.offset, block.size));
    return {};
  }
  char* at = into.Reserve(block.size);
  if (LEVADA_TRY(file_->ReadAt(block.offset, {at, block.size})) != block.size) {
    return Fail(ErrorKind::kFailed, "a spill file in {} was cut short", directory_);
  }
  into.EndAt(at + block.size);
  return {};
}

Record Record::At(const char* bytes) {
  const std::string_view key(bytes + kHeaderBytes, Load<std::uint32_t>(bytes));
  return {key, {key.end(), Load<std::uint32_t>(bytes + sizeof(std::uint32_t))}};
}

void Record::AppendTo(ByteBuffer& out) const {
  LEVADA_CHECK(key.size() <= UINT32_MAX && value.size() <= UINT32_MAX);
  out.AppendValue(static_cast<std::uint32_t>(key.size()));
  out.AppendValue(static_cast<std::uint32_t>(value.size()));
  out.Append(key);
  out.Append(value);
}

Result<bool> Spool::Reader::Next() {
  if (at_ == block_.size()) {
    if (next_block_ == spool_->blocks_.size()) return false;
    LEVADA_TRY(spool_->scratch_->Get(spool_->blocks_[next_block_++], block_));
    at_ = 0;
  }
  record_ = Record::At(block_.data() + at_);
  at_ += kHeaderBytes + record_.key.size() + record_.value.size();
  return true;
}

Result<void> Spool::Add(const Record& record) {
  record.AppendTo(open_);
  ++size_;
  return open_.size() < scratch_->block_bytes() ? Result<void>() : Flush();
}

Result<void> Spool::Seal() {
  if (!open_.empty()) LEVADA_TRY(Flush());
  open_ = {};
  return {};
}

Result<void> Spool::Flush() {
  blocks_.push_back(LEVADA_TRY(scratch_->Put(open_.view())));
  open_.Truncate(0);
  return {};
}

}  // namespace levada::reconcile
