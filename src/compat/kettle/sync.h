#pragma once

#include <span>
#include <string>
#include <vector>

#include "compat/kettle/stream.h"

namespace levada::compat::kettle {

/// All that a transformation does to one table, in levada's terms.
struct Sync {
  /// The write that gives the target, its key and its columns.
  Write write;

  std::string capture;
  std::string query;                    ///< Empty if the input's table is read as it is.
  std::string added_column;             ///< One that the query has for levada alone, if any.
  std::vector<Setting> source_options;  ///< Those of the capture.
  bool deletes = true;
  std::vector<std::string> notes;
};

/// `writes` are all those to one table. `marks` are all the transformation's for which IsMark holds.
Result<Sync> Recognize(std::span<const Write> writes, std::span<const Write> marks);

}  // namespace levada::compat::kettle
