#include "connectors/sql/sink_connector.h"

#include "engine/sink.h"

namespace levada::sql {
namespace {

class Unbuilt final : public SinkConnector {
 public:
  void Declare(OptionSet& /*options*/) override {}
  Result<std::unique_ptr<Sink>> Make(const Url& /*url*/, const PipelineContext& /*context*/) override {
    return Fail(ErrorKind::kConfig, "UNBUILT");
  }
};

}  // namespace

std::unique_ptr<SinkConnector> MakeSinkConnector(Engine /*engine*/) { return std::make_unique<Unbuilt>(); }

}  // namespace levada::sql
