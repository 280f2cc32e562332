#include "connectors/mysql/copy/copier.h"

#include <algorithm>

#include "base/log.h"

namespace levada::mysql {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t kFirstChunkRows = 512;
constexpr std::size_t kFewestChunkRows = 16;
constexpr std::size_t kMostGrowth = 8;
constexpr std::size_t kLargestChunkBytes = 1 << 20;
constexpr std::size_t kSmallestChunkBytes = 128 << 10;

/// A chunk takes five round trips. So where memory allows, the largest is as much again for each of these in
/// a round trip.
constexpr auto kRoundTripPerShare = 1ms;
constexpr std::size_t kMostShares = 4;

/// Rows vary in size, so a chunk may overshoot by this factor before it is cut short.
constexpr std::size_t kOvershoot = 4;

/// How often a table that needs a quiet moment is tried before it is locked, or gives way to the next.
constexpr int kPatience = 20;

constexpr auto kWarningInterval = 10s;

}  // namespace

Copier::Copier(CopyOptions options, CopyState state, CopyHost& host, Connection& connection,
               Doorbell doorbell)
    : options_(std::move(options)),
      state_(std::move(state)),
      host_(&host),
      connection_(&connection),
      doorbell_(std::move(doorbell)),
      overlay_(options_.spill),
      witness_(options_.rules),
      floor_(options_.floor),
      transaction_end_(options_.sifted_from),
      next_warning_(Clock::now() + kWarningInterval) {
  for (const TableName& name : state_.remaining()) Track(name, options_.sifted_from);
}

Copier::~Copier() { AbandonChunks(); }

bool Copier::HasDelivered(const TableName& name) const {
  return !IsCopying(name) || options_.sink_may_be_ahead || (IsFirst(name) && state_.progress.started());
}

bool Copier::IsFirst(const TableName& name) const { return active() && state_.remaining().front() == name; }

std::size_t Copier::ChunkBytes() const {
  const auto shares = std::clamp<std::size_t>(round_trip_.value_or(0ms) / kRoundTripPerShare, 1, kMostShares);
  return std::clamp(options_.spill.memory / (4 * options_.connections), kSmallestChunkBytes,
                    shares * kLargestChunkBytes);
}

void Copier::Observe(const Transaction& transaction) {
  transaction_end_ = transaction.end;
  if (active()) witness_.Observe(transaction);
}

Result<void> Copier::Step(LogPoint point, const GtidSet& gtids) {
  if (rung_.exchange(false)) doorbell_.Silence();
  if (!busy()) return {};
  if (state_.progress.torn) Restart(TableName(state_.remaining().front()));
  LEVADA_TRY(MergeReady(point));
  if (active()) return AskForChunks(point, gtids);
  workers_.reset();
  doorbell_.Silence();
  log::Info("copy finished");
  return {};
}

Result<void> Copier::MergeReady(LogPoint point) {
  while (!chunks_.empty() && chunks_.front()->stage == Chunk::Stage::kRead &&
         chunks_.front()->ceiling <= point) {
    const std::shared_ptr<Chunk> chunk = std::move(chunks_.front());
    chunks_.pop_front();
    LEVADA_TRY(Merge(*chunk).While("copying {}", chunk->plan->table->name));
  }
  LogPoint oldest_floor = Floor();
  for (const auto& chunk : chunks_) oldest_floor = std::min(oldest_floor, chunk->known_floor);
  return overlay_.Prune(oldest_floor);
}

Result<void> Copier::Merge(Chunk& chunk) {
  const TableName& name = chunk.plan->table->name;
  LEVADA_CHECK(IsFirst(name));
  Table& table = tables_.at(name);
  TableProgress& progress = state_.progress;
  if (chunk.error) return Failed(name, std::move(*chunk.error));
  round_trip_ = std::min(round_trip_.value_or(chunk.round_trip), chunk.round_trip);
  floor_ = std::max(floor_, chunk.extent == Chunk::Extent::kWholeLocked ? floor_ : chunk.floor);
  if (!chunk.piece || chunk.floor < table.needed_floor) {
    Postpone(name);
    return {};
  }
  if (chunk.wants_collations) {
    if (progress.started() && progress.collations != chunk.collations) {
      Restart(name);
      return {};
    }
    progress.collations = chunk.collations;
  }
  progress.key_signature = chunk.plan->key ? chunk.plan->key->Signature() : "";

  const std::size_t row_bytes =
      1 + (chunk.piece->bytes / std::max<std::size_t>(chunk.piece->rows.rows.size(), 1));
  table.chunk_rows = std::clamp<std::size_t>(ChunkBytes() / row_bytes, 1, kMostGrowth * table.chunk_rows);
  table.failures = 0;
  table.doubted = false;
  if (chunk.cut_short) AbandonChunks();
  last_table_was_small_ = !chunk.after && !chunk.last && !chunk.cut_short;

  TableCopy copy(*chunk.plan, progress, overlay_, table.id, *connection_);
  return copy.Merge(chunk, [&](ChangeBatch rows, std::size_t bytes) {
    if (progress.scanned && !progress.torn) Scanned(name);
    Result<void> delivered = host_->Deliver(std::move(rows), bytes);
    if (delivered && !IsCopying(name)) options_.progress.Copied(name);
    return delivered;
  });
}

void Copier::Scanned(const TableName& name) {
  if (!state_.progress.holes.empty()) {
    AbandonChunks();
    return;
  }
  log::Debug("copied {}", name);
  tables_.erase(name);
  ++state_.finished;
  state_.progress = {};
}

Result<void> Copier::Failed(const TableName& name, Error error) {
  // Logged DDL would have abandoned the chunk by now, but DDL can be kept out of the binlog.
  const bool may_be_ddl = error.kind() == ErrorKind::kFailed || error.kind() == ErrorKind::kBadData;
  if (!may_be_ddl || std::exchange(tables_.at(name).doubted, true)) return error;
  host_->Doubt(name);
  Redefined(name);
  AbandonChunks();
  return {};
}

void Copier::Postpone(const TableName& name) {
  Table& table = tables_.at(name);
  ++table.failures;
  table.chunk_rows = std::min(table.chunk_rows, std::max(table.chunk_rows / 2, kFewestChunkRows));
  AbandonChunks();
  paused_until_ = Clock::now() + (std::min(table.failures / 4, 100) * 1ms);
  if (table.failures < kPatience) return;
  if (Clock::now() >= next_warning_) {
    next_warning_ = Clock::now() + kWarningInterval;
    log::Warn("the copy of {} is waiting for a moment with no commit to it under way{}", name,
              table.plan->key ? "" : "; to end the wait, give it a primary key or GRANT LOCK TABLES");
  }
  if (table.failures % (2 * kPatience) == 0 && !state_.progress.started()) Requeue(name, true);
}

Result<void> Copier::AskForChunks(LogPoint point, const GtidSet& gtids) {
  if (point < options_.sifted_from || Clock::now() < paused_until_) return {};
  if (!workers_) {
    log::Info("copying {} table{}", tables_.size(), tables_.size() == 1 ? "" : "s");
    workers_.emplace(options_.connections, options_.connect, options_.rules, [this] {
      doorbell_.Ring();
      rung_ = true;
    });
  }
  while (chunks_.size() < 2 * options_.connections) {
    const std::shared_ptr<Chunk> chunk = LEVADA_TRY(PlanChunk());
    if (!chunk) break;
    chunk->known_floor = Floor();
    chunk->candidate = point;
    chunk->candidate_gtids = gtids;
    chunks_.push_back(chunk);
    workers_->Ask(chunk);
  }
  return {};
}

Result<std::shared_ptr<Chunk>> Copier::PlanChunk() {
  // A range begins where the one before it ends, which only the server can say.
  const Chunk* previous = chunks_.empty() ? nullptr : chunks_.back().get();
  if (previous != nullptr &&
      (previous->stage == Chunk::Stage::kAsked || previous->extent == Chunk::Extent::kOneKey)) {
    return nullptr;
  }
  const bool continues = previous != nullptr && previous->last;
  std::size_t index = 0;
  if (previous != nullptr) {
    const auto remaining = state_.remaining();
    index = static_cast<std::size_t>(std::ranges::find(remaining, previous->plan->table->name) -
                                     remaining.begin());
    index += continues ? 0 : 1;
  }
  if (index >= state_.remaining().size()) return nullptr;

  const TableName name = state_.remaining()[index];
  const CopyHost::Table described = LEVADA_TRY(host_->Describe(name));
  if (described.absent) Forget(name);
  if (!described.def) return nullptr;
  const Table& table = *LEVADA_TRY(Prepare(described));
  if (index >= state_.remaining().size() || state_.remaining()[index] != name)
    return nullptr;                                            // It was restarted.
  if (previous != nullptr && chunks_.empty()) return nullptr;  // Those before it were abandoned.

  auto chunk = std::make_shared<Chunk>();
  chunk->plan = table.plan;
  chunk->rows = table.chunk_rows;
  chunk->most_bytes = kOvershoot * ChunkBytes();
  chunk->needed_floor = table.needed_floor;
  if (index == 0 && state_.progress.scanned) {
    chunk->extent = Chunk::Extent::kOneKey;
    chunk->last = *state_.progress.holes.begin();
  } else if (table.plan->key && table.plan->key->has_ranges() && !table.whole) {
    if (continues) {
      chunk->after = previous->last;
    } else if (index == 0) {
      chunk->after = state_.progress.frontier;
    }
    chunk->wants_collations = !continues;
    chunk->expects_end = last_table_was_small_ && !chunk->after;
    if (chunk->expects_end) chunk->rows *= kMostGrowth;
  } else {
    const bool lock = index == 0 && !table.plan->key && table.failures >= kPatience;
    chunk->extent = lock ? Chunk::Extent::kWholeLocked : Chunk::Extent::kWhole;
    chunk->most_bytes = kSmallestChunkBytes;  // The first piece delays the ceiling, and any writers.
  }
  return chunk;
}

Result<Copier::Table*> Copier::Prepare(const CopyHost::Table& described) {
  const TableName& name = described.def->name;
  if (const auto& plan = tables_.at(name).plan; plan && plan->table == described.def)
    return &tables_.at(name);
  std::shared_ptr<const ScanPlan> plan =
      LEVADA_TRY(ScanPlan::Make(described.def, described.schema, options_.sink));
  if (const auto& old = tables_.at(name).plan; old && old->table->columns != described.def->columns) {
    AbandonChunksOf(name);
    Disturbed(name);
  }
  // A keyed row may come twice, but progress under another key means nothing.
  const bool has_progress = IsFirst(name) && state_.progress.started();
  if (plan->key ? has_progress && plan->key->Signature() != state_.progress.key_signature
                : HasDelivered(name))
    Restart(name);
  Table& table = tables_.at(name);
  table.plan = std::move(plan);
  return &table;
}

Result<std::vector<RowRun>> Copier::Sift(const CopyHost::Table& table, const KeyedRows& images,
                                         const RowRun& run) {
  const TableName& name = table.def->name;
  const Table& known = *LEVADA_TRY(Prepare(table));
  const bool passes_whole = options_.sink_may_be_ahead && run.op != Op::kCreate;
  if (known.plan->key) {
    TableProgress none;
    TableCopy copy(*known.plan, IsFirst(name) ? state_.progress : none, overlay_, known.id, *connection_);
    auto passed = LEVADA_TRY(copy.Sift(images, run, transaction_end_));
    if (passed) return passes_whole ? std::vector{run} : std::move(*passed);
    if (HasDelivered(name)) Restart(name, true);
  }
  Disturbed(name);
  return passes_whole ? std::vector{run} : std::vector<RowRun>();
}

void Copier::Redefined(const TableName& name) {
  if (!IsCopying(name)) return;
  AbandonChunksOf(name);
  Table& table = tables_.at(name);
  table.id = ++last_id_;
  table.plan.reset();
}

void Copier::Disturbed(const TableName& name) {
  if (!IsCopying(name)) return;
  Table& table = tables_.at(name);
  table.id = ++last_id_;
  table.needed_floor = std::max(table.needed_floor, transaction_end_);
}

void Copier::Restart(const TableName& name, bool whole) {
  if (!IsCopying(name) || HasDelivered(name)) {
    host_->Truncate(name);
    options_.progress.WillCopy(name, std::nullopt);
    Requeue(name, true);
    Track(name, std::max(transaction_end_, options_.sifted_from));
  }
  tables_.at(name).whole |= whole;
  Disturbed(name);
}

void Copier::Forget(const TableName& name) {
  if (!IsCopying(name)) return;
  options_.progress.Copied(name);
  Requeue(name, false);
  tables_.erase(name);
}

void Copier::Track(const TableName& name, LogPoint needed_floor) {
  tables_[name] = {.id = ++last_id_, .needed_floor = needed_floor, .chunk_rows = kFirstChunkRows};
}

void Copier::Requeue(const TableName& name, bool at_back) {
  AbandonChunks();
  state_.Retain([&](const TableName& other) { return other != name; });
  if (at_back) state_.Append({&name, 1});
}

void Copier::AbandonChunks() {
  for (const auto& chunk : std::exchange(chunks_, {})) chunk->abandoned = true;
}

void Copier::AbandonChunksOf(const TableName& name) {
  if (std::ranges::any_of(chunks_, [&](const auto& chunk) { return chunk->plan->table->name == name; }))
    AbandonChunks();
}

}  // namespace levada::mysql
