#pragma once

#include "config/options.h"
#include "databases/table_filter.h"
#include "formats/canal/table_filter.h"
#include "model/checkpoint.h"

namespace levada::mysql {

/// Which of the captured tables get past the filters of a sink that stands in for Canal.
class SentTables {
 public:
  void Declare(OptionSet& options);

  /// Takes a client's filter from the sink's hints, if there are any and they are to be followed.
  Result<void> Follow(const Checkpoint& recovered);

  void Narrow(TableFilter& filter) const;

 private:
  canal::TableFilter regexes_;
  bool follows_subscriptions_ = false;
};

}  // namespace levada::mysql
