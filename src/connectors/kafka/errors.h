#pragma once

#include <librdkafka/rdkafka.h>

#include <string_view>

#include "base/result.h"

namespace levada::kafka {

/// The error of a code, worded as `detail` if that is given.
///
/// librdkafka's classes (retriable, abortable, fatal) say what becomes of one producer. After any failure we
/// make a new one and go back to the last commit, so the kind here says only whether that can help.
Error ErrorOf(rd_kafka_resp_err_t code, std::string_view detail = {});

/// Takes what a call of librdkafka returned, which is null for success.
Result<void> Outcome(rd_kafka_error_t* returned);

}  // namespace levada::kafka
