#include <unistd.h>

#include <cctype>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <utility>

#include "base/child_process.h"
#include "base/log.h"
#include "base/poll.h"
#include "base/strings.h"
#include "config/quantity.h"
#include "connectors/streams/connectors.h"
#include "connectors/streams/stream_source.h"

namespace levada::streams {
namespace {

using Words = std::vector<std::string>;

struct ExecSettings {
  Words command;
  bool restart = false;
  std::chrono::milliseconds restart_delay{10'000};
};

/// Blanks part words, and quotes of either kind group them. Nothing else is special.
Result<Words> SplitWords(std::string_view text) {
  Words words;
  bool in_word = false;
  char quote = 0;
  for (const char c : text) {
    if (quote == 0 && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    if (quote != 0 ? c == quote : c == '"' || c == '\'') {
      quote = quote != 0 ? '\0' : c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) return Fail(ErrorKind::kConfig, "the command lacks a closing {}", quote);
  return words;
}

/// Where posix_spawnp would find `program`.
Result<std::string> FindProgram(const std::string& program) {
  const char* variable = std::getenv("PATH");
  const std::string_view search = variable == nullptr ? "/bin:/usr/bin" : variable;
  for (const std::string_view folder : SplitList(program.contains('/') ? "." : search, ':')) {
    const std::filesystem::path path = std::filesystem::path(folder) / program;
    std::error_code unknown;
    if (std::filesystem::is_regular_file(path, unknown) && ::access(path.c_str(), X_OK) == 0)
      return path.string();
  }
  return Fail(ErrorKind::kConfig, "there is no program {} that this user may run", program)
      .Hint("give its whole path, or add its folder to PATH");
}

/// Messages name only the program, since its arguments may hold secrets.
class ExecFeed final : public Feed {
 public:
  ExecFeed(ExecSettings settings, std::shared_ptr<const lines::LineFormat> format, Backlog& backlog)
      : settings_(std::move(settings)), format_(std::move(format)), backlog_(backlog) {}

  ~ExecFeed() override {
    if (child_) child_->Signal(SIGTERM);
  }

  [[nodiscard]] Finding Check() const override { return {"program", FindProgram(program())}; }

  Result<bool> Open(bool once) override {
    if (once) settings_.restart = false;
    LEVADA_TRY(Start());
    log::Info("reading lines from {}", program());
    return true;
  }

  Clock::time_point Prepare(std::vector<pollfd>& waits) override {
    if (!child_) return restart_at_;
    waits.push_back({child_->output(), POLLIN, 0});
    return stream_->flush_at();
  }

  Result<bool> Pump(std::span<const pollfd> waits) override {
    if (!child_) {
      if (Clock::now() < restart_at_) return true;
      const Result<void> started = Start();
      if (!started) AwaitRestart(started.error().message());
      return true;
    }
    const auto input =
        waits.front().revents != 0 ? stream_->ReadFrom(child_->output()) : Stream::Input::kNone;
    if (input == Stream::Input::kNone) stream_->FlushIfDue();
    if (input == Stream::Input::kNone || input == Stream::Input::kSome) return true;

    const ChildProcess::Exit exit =
        child_->AwaitExit().value_or(ChildProcess::Exit{false, "closed its output"});
    stream_->Close(exit.succeeded);
    child_->Signal(SIGTERM);
    child_.reset();
    if (settings_.restart) {
      AwaitRestart(program() + " " + exit.how);
      return true;
    }
    if (exit.succeeded) return false;
    return Fail(ErrorKind::kFailed, "{} {}", program(), exit.how)
        .Hint("with restart=true it is started again");
  }

  void Stop() override {
    if (!child_) return;
    child_->Signal(SIGTERM);
    stream_->DrainFrom(child_->output());  // That leaves room in the pipe for its last words.
    child_->AwaitExit();
    child_->Signal(SIGKILL);
    stream_->DrainFrom(child_->output());
    stream_->Close(false);
    child_.reset();
  }

 private:
  [[nodiscard]] const std::string& program() const { return settings_.command.front(); }

  Result<void> Start() {
    child_ = LEVADA_TRY(ChildProcess::Start(settings_.command));
    child_->CloseInput();
    WidenPipe(child_->output());
    stream_.emplace(program(), format_, backlog_);
    return {};
  }

  void AwaitRestart(std::string_view why) {
    log::Warn("{}; starting it again in {}", why, FormatDuration(settings_.restart_delay));
    restart_at_ = Clock::now() + settings_.restart_delay;
  }

  ExecSettings settings_;
  std::shared_ptr<const lines::LineFormat> format_;
  Backlog& backlog_;
  std::unique_ptr<ChildProcess> child_;  ///< Null between runs.
  std::optional<Stream> stream_;
  Clock::time_point restart_at_;
};

class ExecConnector final : public SourceConnector {
 public:
  void Declare(OptionSet& options) override {
    options.AddNested(
        "command", "TEXT|LIST", "", [this](const Setting& written) { return ReadCommand(written); },
        "The command, in place of the URL's, which then only names the source. A list gives its very words.");
    options.Add("shell", &shell_,
                "A shell to give the command to, such as `/bin/sh -c`. By default none is used.");
    options.Add("restart", &settings_.restart, "Whether to start the program again whenever it ends.");
    options.Add("restart_delay", &settings_.restart_delay, "How long to wait before that.");
    options_.Declare(options);
  }

  Result<std::unique_ptr<Source>> Make(const Url& url, const PipelineContext& context) override {
    ExecSettings settings = settings_;
    const std::string& text = command_text_.empty() ? url.path : command_text_;
    if (!settings.command.empty() && !shell_.empty())
      return Fail(ErrorKind::kConfig, "a shell takes the command as text, not as a list");
    if (settings.command.empty()) {
      if (TrimSpace(text).empty())
        return Fail(ErrorKind::kConfig, "no command is given").Hint("write 'exec:journalctl --follow'");
      settings.command = LEVADA_TRY(SplitWords(shell_.empty() ? text : shell_));
      if (settings.command.empty()) return Fail(ErrorKind::kConfig, "shell is blank");
      if (!shell_.empty()) settings.command.push_back(text);
    }
    return options_.MakeSource(url.scheme, context, [&](auto format, Backlog& backlog) {
      return std::make_unique<ExecFeed>(settings, std::move(format), backlog);
    });
  }

 private:
  Result<void> ReadCommand(const Setting& written) {
    if (written.shape == Setting::Shape::kText) {
      command_text_ = written.text;
    } else {
      settings_.command = LEVADA_TRY(ListOf(written));
    }
    return {};
  }

  ExecSettings settings_;
  std::string command_text_;
  std::string shell_;
  StreamOptions options_;
};

}  // namespace

std::unique_ptr<SourceConnector> MakeExecConnector() { return std::make_unique<ExecConnector>(); }

}  // namespace levada::streams
