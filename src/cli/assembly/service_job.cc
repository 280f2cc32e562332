#include "cli/assembly/service_job.h"

#include <atomic>
#include <utility>

#include "base/log.h"
#include "engine/inspector.h"
#include "engine/outcome.h"
#include "engine/progress.h"
#include "engine/service.h"

namespace levada::cli {
namespace {

Result<std::vector<std::shared_ptr<Pipeline>>> ReadersOf(const Service& service, const Blueprint& blueprint) {
  std::vector<std::shared_ptr<Pipeline>> parts;
  for (auto& [reader, sink] : LEVADA_TRY(service.Inspect()->Readers())) {
    parts.push_back(std::make_shared<Pipeline>(LEVADA_TRY(blueprint.For(reader).MakeInto(std::move(sink)))));
  }
  return parts;
}

RunReport Serve(Service& service, const Blueprint& blueprint, PipelineRunner& runner,
                const std::stop_token& stop) {
  std::atomic<std::uint64_t> rows = 0;
  std::atomic<std::uint64_t> rejected = 0;
  const auto feed = [&](std::string_view reader, std::unique_ptr<Sink> sink,
                        const std::stop_token& reader_stop) -> Result<void> {
    const Pipeline pipeline = LEVADA_TRY(blueprint.For(reader).MakeInto(std::move(sink)));
    RunReport report = runner.Run(pipeline, reader_stop);
    rows += report.rows;
    rejected += report.rejected;
    return std::move(report.outcome);
  };
  log::TagThread(blueprint.label);
  blueprint.progress->Open();
  Result<void> outcome = OutcomeOf([&] { return service.Serve({blueprint.once, stop, feed}); });
  blueprint.progress->Close(outcome);
  return {std::move(outcome), rows, rejected};
}

}  // namespace

Job MakeServiceJob(const Blueprint& blueprint, const std::shared_ptr<Service>& service) {
  return {.run = [service, blueprint](
                     PipelineRunner& runner,
                     const std::stop_token& stop) { return Serve(*service, blueprint, runner, stop); },
          .service = service,
          .parts = [service, blueprint] { return ReadersOf(*service, blueprint); }};
}

}  // namespace levada::cli
