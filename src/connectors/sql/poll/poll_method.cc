#include "connectors/sql/source/method.h"
#include "engine/source.h"

namespace levada::sql {
namespace {

class Unbuilt final : public Method {
 public:
  void Declare(OptionSet& /*options*/) override {}
  Result<std::unique_ptr<Source>> Make(Subject /*subject*/, const PipelineContext& /*context*/) override {
    return Fail(ErrorKind::kConfig, "UNBUILT");
  }
};

}  // namespace

std::unique_ptr<Method> MakePollMethod() { return std::make_unique<Unbuilt>(); }
std::unique_ptr<Method> MakeCopyMethod() { return std::make_unique<Unbuilt>(); }

}  // namespace levada::sql
