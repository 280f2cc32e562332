#include "connectors/hudi/source_connector.h"

#include "engine/source.h"

namespace levada::hudi {
namespace {

class Unbuilt final : public SourceConnector {
 public:
  void Declare(OptionSet& /*options*/) override {}
  Result<std::unique_ptr<Source>> Make(const Url& /*url*/, const PipelineContext& /*context*/) override {
    return Fail(ErrorKind::kConfig, "UNBUILT");
  }
};

}  // namespace

std::unique_ptr<SourceConnector> MakeSourceConnector() { return std::make_unique<Unbuilt>(); }

}  // namespace levada::hudi
