#include <utility>

#include "base/log.h"
#include "connectors/sql/poll/inspectors.h"
#include "connectors/sql/poll/key_copy.h"
#include "databases/row_estimate.h"

namespace levada::sql {
namespace {

/// What is kept for a table that this round has copied. For one that it is copying, that is a KeyPlace.
constexpr std::string_view kCopied = "copied";

Result<void> CopyTable(Session& session, const Relation& relation, Feed& feed) {
  const TableName& name = relation.schema->name;
  const std::string_view kept = feed.Recall(name);
  if (kept == kCopied) return {};
  KeyPlace from = LEVADA_TRY(DecodePlace(kept.empty() ? "[]" : kept).While("the saved position"));
  LEVADA_TRY(CopyRows(session, relation, "TRUE", std::move(from), feed,
                      [&](const KeyPlace& place) { feed.Keep(name, EncodePlace(place)); }));
  feed.Keep(name, std::string(kCopied));
  feed.run().progress.Copied(name);
  return {};
}

Result<bool> CopyAll(Session& session, std::span<const Relation> relations, Feed& feed) {
  LEVADA_TRY(feed.Retire(session, relations));
  for (const Relation& relation : relations) {
    const std::string_view kept = feed.Recall(relation.schema->name);
    if (kept == kCopied) continue;
    const bool is_whole = kept.empty() || kept == Feed::kDisowned;
    feed.run().progress.WillCopy(relation.schema->name,
                                 is_whole ? EstimateRows(session, relation) : std::nullopt);
  }
  for (const Relation& relation : relations) {
    const TableName& name = relation.schema->name;
    if (LEVADA_TRY(feed.Announce(session, relation)) != Feed::News::kNone) feed.Keep(name, "");
    LEVADA_TRY(CopyTable(session, relation, feed).While("copying {}", name));
    if (!feed.as_records() && &relation != &relations.back()) LEVADA_TRY(feed.Mark());
  }
  for (const Relation& relation : relations) feed.Keep(relation.schema->name, "");
  LEVADA_TRY(feed.Mark());
  log::Info("copy finished");
  return false;
}

class CopySource final : public Source {
 public:
  CopySource(Subject subject, bool as_records) : subject_(std::move(subject)), as_records_(as_records) {}

  Result<void> Read(const SourceRun& run) override {
    Feed feed = LEVADA_TRY(Feed::Open(subject_, run, "copy", as_records_));
    feed.KeepForStreamer("");
    return RunRounds(subject_, run, std::chrono::minutes(10),
                     [&](Session& session, std::span<const Relation> relations) {
                       return CopyAll(session, relations, feed);
                     });
  }

  [[nodiscard]] std::unique_ptr<SourceInspector> Inspect() const override {
    return MakeCopyInspector(subject_);
  }

 private:
  Subject subject_;
  bool as_records_;
};

class CopyMethod final : public Method {
 public:
  void Declare(OptionSet& options) override { Feed::Declare(options, &as_records_); }

  Result<std::unique_ptr<Source>> Make(Subject subject, const PipelineContext& /*context*/) override {
    return std::make_unique<CopySource>(std::move(subject), as_records_);
  }

 private:
  bool as_records_ = false;
};

}  // namespace

std::unique_ptr<Method> MakeCopyMethod() { return std::make_unique<CopyMethod>(); }

}  // namespace levada::sql
