#pragma once

namespace levada {

/// A split that a source adds to its checkpoints if HoodieStreamer has an equal of them: the text that it
/// would keep in a commit. A Hudi sink stores it there. A table whose newest such text is another writer's
/// gives a checkpoint with this split alone and an empty `source`, from which any source that knows it
/// resumes.
inline constexpr const char* kStreamerSplit = "hoodie_streamer";

}  // namespace levada
