#include "connectors/mysql/capture/prepared_transactions.h"

namespace levada::mysql {

Result<void> PreparedTransactions::Hold(const std::string& xa_id, Spool records) {
  constexpr std::uint64_t kLargestInCheckpoint = 256 << 10;
  Forget(xa_id);
  if (records.size() > kLargestInCheckpoint) {
    spools_.emplace(xa_id, std::move(records));
    return {};
  }
  ByteBuffer bytes;
  Spool::Cursor cursor(records);
  while (const Record* record = LEVADA_TRY(cursor.Next())) WriteRecord(*record, bytes);
  small_[xa_id] = Blob::Make(std::string(bytes.view()));
  return {};
}

Result<const Spool*> PreparedTransactions::Find(const Transaction& commit) {
  if (const auto held = spools_.find(commit.xa_id); held != spools_.end()) return &held->second;
  std::optional<Spool> records;
  if (const auto saved = small_.find(commit.xa_id); saved != small_.end()) {
    LEVADA_TRY(ReadRecords(saved->second->bytes, records.emplace(spill_)));
  } else if (history_ != nullptr) {
    records = LEVADA_TRY(history_->FindPrepared(commit.xa_id, commit.begin));
  }
  if (!records) return nullptr;
  return &spools_.emplace(commit.xa_id, std::move(*records)).first->second;
}

void PreparedTransactions::Forget(const std::string& xa_id) {
  small_.erase(xa_id);
  spools_.erase(xa_id);
}

}  // namespace levada::mysql
