// The input is a binary JSON document after its 16-bit length, and then changes to it.

#include <simdutf.h>

#include <nlohmann/json.hpp>

#include "base/result.h"
#include "databases/mysql/rows/json_diff.h"
#include "databases/mysql/rows/test_bytes.h"

namespace levada::mysql {
namespace {

/// The text is JSON on one line, and in proportion to its input.
void CheckText(std::string_view text, std::size_t input_size) {
  LEVADA_CHECK(text.size() <= 32 * (input_size + 1));
  LEVADA_CHECK(!text.contains('\n'));
  LEVADA_CHECK(!simdutf::validate_utf8(text.data(), text.size()) || nlohmann::json::accept(text));
}

void Fuzz(std::string_view input) {
  ByteReader in(input);
  const ByteBuffer document = Padded(in.Bytes(in.U16()));
  const ByteBuffer diffs = Padded(in.rest());
  if (ByteBuffer out; AppendJsonText(document.view(), JsonDialect::kPointedWholeDoubles, out)) {
    CheckText(out.view(), document.size());
  }
  if (ByteBuffer out;
      AppendPatchedJsonText(document.view(), diffs.view(), JsonDialect::kBareWholeDoubles, out)) {
    CheckText(out.view(), input.size());
  }
}

}  // namespace
}  // namespace levada::mysql

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  levada::mysql::Fuzz({data, size});
  return 0;
}
