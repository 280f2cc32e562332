#include "connectors/sql/source_connector.h"

#include "engine/source.h"

namespace levada::sql {
namespace {

class Unbuilt final : public SourceConnector {
 public:
  void Declare(OptionSet& /*options*/) override {}
  Result<std::unique_ptr<Source>> Make(const Url& /*url*/, const PipelineContext& /*context*/) override {
    return Fail(ErrorKind::kConfig, "UNBUILT");
  }
};

}  // namespace

std::unique_ptr<SourceConnector> MakeSourceConnector(Engine /*engine*/) {
  return std::make_unique<Unbuilt>();
}

}  // namespace levada::sql
