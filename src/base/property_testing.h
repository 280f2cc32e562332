#pragma once

// rapidcheck uses std::aligned_storage, which C++23 deprecates, and clang reports that even in a system
// header.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <rapidcheck.h>
#pragma GCC diagnostic pop
