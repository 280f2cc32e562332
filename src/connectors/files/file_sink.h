#pragma once

#include <memory>
#include <optional>
#include <string>

#include "connectors/files/file_format.h"
#include "connectors/files/open_files.h"
#include "connectors/files/path_template.h"
#include "engine/sink.h"
#include "formats/time_zone.h"
#include "storage/location.h"

namespace levada::files {

struct SinkSettings {
  std::string pipeline;
  std::optional<std::string> seat;  ///< Absent unless a group has opened the sink.
  storage::Location location;
  PathTemplate paths;
  TimeZone zone;
  OpenFiles::Settings files;  ///< The sink draws their token.
  std::string spill_directory;
};

/// Reaches the store only when it is asked to recover.
std::unique_ptr<Sink> MakeFileSink(SinkSettings settings, std::unique_ptr<FileFormat> format);

}  // namespace levada::files
