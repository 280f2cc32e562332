#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "engine/connector.h"

namespace levada::transforms::spark {

/// The connector of the source `hudi`, `file`, `s3` or `hdfs`.
using FindSource = std::function<std::unique_ptr<SourceConnector>(std::string_view scheme)>;

/// A source whose rows are the result of a query over files and Hudi tables, which it reads with the sources
/// that `find` gives.
std::unique_ptr<SourceConnector> MakeQueryConnector(FindSource find);

}  // namespace levada::transforms::spark
