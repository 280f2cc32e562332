#include "connectors/kafka/source/consumer_group.h"

#include <utility>

#include "connectors/kafka/source/coordinator.h"
#include "connectors/kafka/source/membership.h"
#include "connectors/kafka/source/starts.h"
#include "model/streamer_checkpoint.h"

namespace levada::kafka {
namespace {

class ConsumerGroup final : public SourceGroup {
 public:
  explicit ConsumerGroup(SourceSettings& settings) : settings_(settings) {}

  Result<Checkpoint> Outset(const std::optional<Checkpoint>& saved) override {
    const std::unique_ptr<Client> client = LEVADA_TRY(ConnectForGroup(settings_.cluster, settings_.group));
    Checkpoint outset = ToCheckpoint(LEVADA_TRY(StartsFrom(*client, settings_, saved)));
    outset.splits.erase(kStreamerSplit);  // No member could keep it up.
    return outset;
  }

  Result<void> CheckMembers(const std::optional<std::string>& lineage) override {
    Coordinator coordinator = LEVADA_TRY(Coordinator::Connect(settings_.cluster, settings_.group));
    return CheckForStrangers(LEVADA_TRY(coordinator.Describe()), settings_, lineage);
  }

  [[nodiscard]] std::chrono::milliseconds session_timeout() const override {
    return std::chrono::milliseconds(
        settings_.cluster.properties.GetNumber("session.timeout.ms").value_or(0));
  }

  Result<std::unique_ptr<Membership>> Join(const std::string& lineage) override {
    return JoinGroup(settings_, lineage);
  }

  void Confine(const GroupShare& share) override {
    settings_.share.emplace();
    for (const std::string& split : share) settings_.share->insert(PartitionNamed(split).value());
  }

 private:
  SourceSettings& settings_;
};

}  // namespace

std::unique_ptr<SourceGroup> MakeGroup(SourceSettings& settings) {
  return std::make_unique<ConsumerGroup>(settings);
}

}  // namespace levada::kafka
