#include "connectors/files/connectors.h"

#include <simdutf.h>

#include <utility>

#include "base/file.h"
#include "config/quantity.h"
#include "connectors/files/file_sink.h"
#include "formats/format_options.h"

namespace levada::files {
namespace {

using storage::Storage;

/// What a name's number and token leave of kLongestEnding.
constexpr std::size_t kLongestSuffix = 32;

/// Publishing in S3 is one copy, which Amazon limits to 5 GiB. This leaves room for the last batch.
constexpr std::size_t kLargestS3File = std::size_t{4} << 30;

std::int64_t HighestLevel(Codec codec) {
  if (codec == Codec::kGzip) return 9;
  if (codec == Codec::kBrotli) return 11;
  return codec == Codec::kZstd ? 19 : 0;
}

class FileSinkConnector final : public SinkConnector {
 public:
  // HDFS's client has a thread and buffers for each open file.
  explicit FileSinkConnector(Storage kind)
      : location_(kind), most_open_(kind == Storage::kHdfs ? 256 : 4096) {}

  void Declare(OptionSet& options) override {
    format_.Declare(options);
    options.AddChoice("compression", &compression_.codec,
                      {"auto", "none", "gzip", "zstd", "lzo", "snappy", "lz4", "brotli"},
                      "With auto, snappy for Parquet, gzip for Avro and otherwise none. lzo is the form that "
                      "lzop and Hadoop's "
                      "LzopCodec read, and is not for Parquet; snappy is only for Parquet and Avro, and the "
                      "last two for Parquet.");
    options.AddInteger("compression_level", &compression_.level, 0, HighestLevel(Codec::kZstd),
                       "For gzip, zstd and brotli. With 0, the codec's usual one.");
    options.AddNested(
        "roll", "TIME,SIZE,COUNT", FormatDuration(roll_.time) + "," + FormatBytes(roll_.bytes),
        [this](const Setting& setting) -> Result<void> {
          roll_ = LEVADA_TRY(Roll::Parse(setting));
          return {};
        },
        "When a file ends: any of a time, a size and a number of records. Files appear as often as the time "
        "says.");
    options.Add("prefix", &prefix_, "How each file's name starts. A template, as the path is.");
    options.AddParsed(
        "suffix", "TEXT", "", [this](std::string_view text) { return SetSuffix(text); },
        "How each file's name ends, in place of the extensions of its format and compression.");
    options.AddInteger(
        "max_open_files", &most_open_, 1, 100'000,
        "At this many, the file that has waited longest for a record ends when another is needed.");
    location_.Declare(options);
  }

  Result<std::unique_ptr<Sink>> Make(const Url& url, const PipelineContext& context) override {
    LEVADA_TRY(location_.SetUrl(url));
    if (location_.storage() == Storage::kS3) {
      if (roll_.bytes != Roll::kNoLimit && roll_.bytes > kLargestS3File) {
        return Fail(ErrorKind::kConfig, "in S3, the size in `roll` is at most {}",
                    FormatBytes(kLargestS3File));
      }
      roll_.bytes = std::min(roll_.bytes, kLargestS3File);
    }
    std::unique_ptr<FileFormat> format = LEVADA_TRY(MakeFormat());
    PathTemplate paths =
        LEVADA_TRY(PathTemplate::Parse(location_.path(), prefix_, location_.storage() == Storage::kLocal));
    // Found only when a commit is published, this would stop the pipeline for good.
    if (location_.storage() == Storage::kHdfs &&
        (paths.root + paths.stem.Example() + suffix_.value_or("")).contains(':')) {
      return Fail(ErrorKind::kConfig, "HDFS allows no colon in a name").Hint("write a time as %H-%M or %H%M");
    }
    return MakeFileSink({.pipeline = context.name,
                         .location = location_,
                         .paths = std::move(paths),
                         .zone = format_.time_zone(),
                         .files = {.roll = roll_,
                                   .suffix = suffix_,
                                   .most_open = std::min<std::size_t>(most_open_, ClaimDescriptors() / 4),
                                   .most_buffered = context.memory / 4},
                         .spill_directory = context.state_directory + "/spill"},
                        std::move(format));
  }

 private:
  Result<void> SetSuffix(std::string_view text) {
    if (text.size() > kLongestSuffix || text.contains('/') || text.contains('\0') ||
        !simdutf::validate_utf8(text.data(), text.size())) {
      return Fail(ErrorKind::kConfig, "takes up to {} bytes of text with no slash", kLongestSuffix);
    }
    suffix_ = text;
    return {};
  }

  Result<std::unique_ptr<FileFormat>> MakeFormat() const {
    if (compression_.level > HighestLevel(compression_.codec)) {
      return Fail(ErrorKind::kConfig,
                  "compression_level is only for gzip (1 to {}), zstd (1 to {}) and brotli (1 to {})",
                  HighestLevel(Codec::kGzip), HighestLevel(Codec::kZstd), HighestLevel(Codec::kBrotli));
    }
    LEVADA_TRY(format_.CheckOptionsApply());
    if (format_.format() == FormatOptions::Format::kAvro) return MakeAvroFormat(format_.avro(), compression_);
    if (format_.format() != FormatOptions::Format::kParquet) return MakeStreamFormat(format_, compression_);
    return MakeParquetFormat(compression_);
  }

  storage::Location location_;
  FormatOptions format_;
  Compression compression_;
  Roll roll_;
  std::string prefix_ = "part-";
  std::optional<std::string> suffix_;
  std::int64_t most_open_;
};

}  // namespace

std::unique_ptr<SinkConnector> MakeLocalSinkConnector() {
  return std::make_unique<FileSinkConnector>(Storage::kLocal);
}
std::unique_ptr<SinkConnector> MakeS3SinkConnector() {
  return std::make_unique<FileSinkConnector>(Storage::kS3);
}
std::unique_ptr<SinkConnector> MakeHdfsSinkConnector() {
  return std::make_unique<FileSinkConnector>(Storage::kHdfs);
}

}  // namespace levada::files
