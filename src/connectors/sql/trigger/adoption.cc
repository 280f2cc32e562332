#include "connectors/sql/trigger/adoption.h"

#include "connectors/sql/trigger/changes.h"
#include "connectors/sql/trigger/phrases.h"
#include "model/cell.h"

namespace levada::sql::trigger {
namespace {

/// Each is in every checkpoint until it is marked.
constexpr std::size_t kMostInFlight = 20'000;

/// The log does not say what a row was, so a before image has only the key.
ChangeBatch ChangesOf(const Page& page, std::span<const Page::Row> rows, const AdoptedRows& log) {
  const TableSchema& table = *log.schema();
  const Origin origin{
      .log = std::make_shared<const std::string>(log.name().table),
      .time = std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now())};
  ChangeBatch batch;
  std::vector<Cell> cells;
  for (const Page::Row& row : rows) {
    const std::size_t start = cells.size();
    const Op op = !row.is_found ? Op::kDelete : row.says_insert ? Op::kCreate : Op::kUpdate;
    AppendChange(batch.entries, op, 0, static_cast<std::uint32_t>(start / table.columns.size()), origin);
    if (op != Op::kCreate) {
      cells.resize(start + table.columns.size(), Note::Absent());
      for (std::size_t i = 0; i < table.key.size(); ++i) {
        cells[start + table.key[i]] =
            row.is_found ? CellAt(page.found, row.image, table.key[i]) : CellAt(page.missing, row.image, i);
      }
    }
    for (std::size_t column = 0; row.is_found && column < table.columns.size(); ++column) {
      cells.push_back(CellAt(page.found, row.image, column));
    }
  }
  if (!cells.empty()) batch.tables.push_back(RowsFromCells(log.schema(), cells));
  return batch;
}

}  // namespace

void Adoption::Resume(const InFlight* in_flight) {
  const std::scoped_lock lock(mutex_);
  in_flight_ = in_flight != nullptr ? *in_flight : InFlight();
  committed_ = in_flight_.parcels;
  log_.reset();
  after_.clear();
}

Result<void> Adoption::Open(Session& session, const AdoptedLog& options, const Relation& table) {
  const std::scoped_lock lock(mutex_);
  if (!log_ || log_->schema() != table.schema) log_ = LEVADA_TRY(AdoptedRows::Open(session, options, table));
  return {};
}

Result<std::optional<Adoption::News>> Adoption::Next(Session& session, std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  page_bytes_ = bytes;
  if (after_.empty()) {
    seen_.clear();
    is_full_ = false;
    LEVADA_TRY(MarkCommitted(session));
  }
  Page page;
  if (!is_full_) {
    LEVADA_TRY(BeginSnapshot(session));
    page = LEVADA_TRY(log_->Next(session, after_, bytes));
    LEVADA_TRY(session.Execute("COMMIT"));
  }
  if (page.rows.empty()) {
    // Someone else has marked or deleted these.
    if (!is_full_)
      std::erase_if(in_flight_.rows, [&](const auto& row) { return !seen_.contains(row.first); });
    after_.clear();
    return std::nullopt;
  }

  after_ = page.rows.back().id;
  std::vector<Page::Row> fresh;
  for (const Page::Row& row : page.rows) {
    const auto known = in_flight_.rows.find(row.id);
    if (known == in_flight_.rows.end() && in_flight_.rows.size() >= kMostInFlight) {
      is_full_ = true;
      break;
    }
    seen_.insert(row.id);
    if (known != in_flight_.rows.end() && known->second.hash == row.hash) continue;
    in_flight_.rows[row.id] = {row.hash, in_flight_.parcels + 1};
    fresh.push_back(row);
  }
  if (fresh.empty()) return News();
  ++in_flight_.parcels;
  return News{ChangesOf(page, fresh, *log_), 2 * page.weight, std::make_shared<const InFlight>(in_flight_)};
}

std::shared_ptr<const InFlight> Adoption::Forget() {
  const std::scoped_lock lock(mutex_);
  in_flight_.rows.clear();
  return std::make_shared<const InFlight>(in_flight_);
}

Result<void> Adoption::Committed(Session& session, std::int64_t parcels) {
  const std::scoped_lock lock(mutex_);
  committed_ = parcels;
  return log_ ? MarkCommitted(session) : Result<void>();
}

Result<void> Adoption::MarkCommitted(Session& session) {
  std::vector<std::string> due;
  for (const auto& [id, row] : in_flight_.rows) {
    if (row.parcel <= committed_) due.push_back(id);
  }
  while (!due.empty()) {
    const std::size_t count = std::min(due.size(), AdoptedRows::kPageRows);
    const std::vector<std::string> asked(due.end() - static_cast<std::ptrdiff_t>(count), due.end());
    due.resize(due.size() - count);
    LEVADA_TRY(BeginWriting(session));
    const Page page = LEVADA_TRY(log_->Lock(session, asked, page_bytes_));
    std::vector<std::string> unchanged;
    std::set<std::string> unread(asked.begin(), asked.end());
    for (const Page::Row& row : page.rows) {
      if (unread.erase(row.id) > 0 && in_flight_.rows.at(row.id).hash == row.hash)
        unchanged.push_back(row.id);
    }
    LEVADA_TRY(log_->MarkDone(session, unchanged));
    LEVADA_TRY(session.Execute("COMMIT"));
    for (const std::string& id : unchanged) in_flight_.rows.erase(id);
    if (page.weight >= page_bytes_) due.append_range(unread);
  }
  return {};
}

}  // namespace levada::sql::trigger
