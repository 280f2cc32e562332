#include "connectors/hudi/spread/spread_writer.h"

#include <optional>
#include <tuple>
#include <utility>

#include "base/random_token.h"
#include "connectors/hudi/spread/foreman.h"
#include "connectors/hudi/spread/tasks.h"
#include "connectors/hudi/store/volume.h"

namespace levada::hudi {
namespace {

class HudiSpreadWriter final : public SpreadWriter {
 public:
  HudiSpreadWriter(const Storage& storage, const Location& location, const Settings& settings,
                   bool may_reject, const std::unique_ptr<LakeWriter>& lake)
      : storage_(storage), location_(location), settings_(settings), may_reject_(may_reject), lake_(lake) {}
  ~HudiSpreadWriter() override {
    if (!task_scratch_.empty()) std::ignore = Disks().RemoveTree(task_scratch_);
  }

  Result<std::string> Describe() override {
    return foreman_.emplace(*lake_, location_, settings_).Describe();
  }

  Result<Division> Divide(std::span<const Sample> samples, std::size_t slots) override {
    return foreman_->Divide(samples, slots);
  }

  Result<Assignments> Assign(std::span<const std::string> reports, bool may_overlap,
                             std::size_t slots) override {
    return foreman_->Assign(reports, may_overlap, slots);
  }

  Result<void> Gather(std::span<const std::string> reports) override { return foreman_->Gather(reports); }

  Result<std::unique_ptr<Dealer>> Deal(std::string_view brief, std::size_t split, BlockOutlet send) override {
    return MakeDealer(LEVADA_TRY(SiteOf(brief)), may_reject_, split, std::move(send));
  }

  Result<void> LookUp(std::string_view brief, std::string_view task, const BlockOutlet& send) override {
    return LookUpKeys(LEVADA_TRY(SiteOf(brief)), LEVADA_TRY(Decode<WriteTask>(task)), send);
  }

  Result<void> Route(std::string_view brief, std::string_view task, const BlockInlet& receive,
                     const BlockOutlet& send) override {
    return RouteRows(LEVADA_TRY(SiteOf(brief)), LEVADA_TRY(Decode<WriteTask>(task)), receive, send);
  }

  Result<std::string> Write(std::string_view brief, std::string_view task,
                            const BlockInlet& receive) override {
    return Encode(
        LEVADA_TRY(WriteShard(LEVADA_TRY(SiteOf(brief)), LEVADA_TRY(Decode<WriteTask>(task)), receive)));
  }

 private:
  [[nodiscard]] Result<TaskSite> SiteOf(std::string_view packed) {
    Brief brief = LEVADA_TRY(Decode<Brief>(packed));
    if (brief.root != location_.root()) {
      return Fail(ErrorKind::kConfig, "the sink is {} for the driver, but {} for a task", brief.root,
                  location_.root())
          .Hint("give its whole path, the same on every machine");
    }
    // With --state, all tasks of a machine have the same spill directory.
    task_scratch_ =
        fmt::format("{}/hudi/{}", LEVADA_TRY(WholePath(settings_.spill_directory)), RandomToken());
    return TaskSite{storage_.ForTask(task_scratch_), location_, settings_, std::move(brief)};
  }

  const Storage& storage_;
  const Location& location_;
  const Settings& settings_;
  const bool may_reject_;
  const std::unique_ptr<LakeWriter>& lake_;
  std::optional<Foreman> foreman_;
  std::string task_scratch_;
};

}  // namespace

std::unique_ptr<SpreadWriter> MakeSpreadWriter(const Storage& storage, const Location& location,
                                               const Settings& settings, bool may_reject,
                                               const std::unique_ptr<LakeWriter>& lake) {
  return std::make_unique<HudiSpreadWriter>(storage, location, settings, may_reject, lake);
}

}  // namespace levada::hudi
