#include "cli/triggers_command.h"

#include "connectors/sql/trigger/keeper.h"

namespace levada::cli {
namespace {

Result<std::string> Act(const sql::trigger::Keeper& keeper, TriggersVerb verb) {
  if (verb == TriggersVerb::kPrint) return keeper.Print();
  if (verb == TriggersVerb::kInstall) return keeper.Install();
  return verb == TriggersVerb::kCheck ? keeper.Check() : keeper.Remove();
}

}  // namespace

Result<std::string> RunTriggersCommand(std::span<const Job> jobs, TriggersVerb verb) {
  std::string text;
  bool has_triggers = false;
  for (const Job& job : jobs) {
    const auto* keeper =
        job.pipeline ? dynamic_cast<const sql::trigger::Keeper*>(job.pipeline->source.get()) : nullptr;
    if (keeper == nullptr) continue;
    has_triggers = true;
    text += LEVADA_TRY(Act(*keeper, verb));
  }
  if (!has_triggers) return Fail(ErrorKind::kConfig, "no pipeline's source has capture=trigger");
  return text;
}

}  // namespace levada::cli
