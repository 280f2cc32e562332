#pragma once

#include <memory>

#include "engine/dead_letters.h"
#include "engine/group/seating.h"
#include "engine/sink.h"

namespace levada::group {

/// `sink`, for a process that has the pipeline to itself. If a group ran the pipeline last, its position is
/// that of all the seats together, and Recover takes it over from them. `seating` is that of `sink`.
std::unique_ptr<Sink> MakeSoleSink(std::unique_ptr<Sink> sink, const Seating& seating,
                                   DeadLetterPolicy letters);

}  // namespace levada::group
