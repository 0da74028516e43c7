#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "caulk/options.h"
#include "options/request.h"
#include "report/render.h"

namespace caulk::cli {

/// Writes to stdout at once. After a failure it drops the rest: see OutputStatus.
void Print(std::string_view text);

/// Why stdout is incomplete, if it is. A reader that left early, as `head` does, is no failure.
Status OutputStatus();

void PrintError(const Error& error);

/// Whether to colour stdout: --color beats NO_COLOR, which beats FORCE_COLOR.
bool UseColor(std::string_view choice);

/// The user's side of a run: the progress bar, the prompt, and SIGINT and SIGTERM, which it takes
/// over for the life of the process.
class Console : public Monitor {
 public:
  explicit Console(const options::Request& request);

  void OnProgress(std::string_view phase, int64_t done, int64_t total) override;
  Status Approve(const Report& plan) override;
  bool Cancelled() override;

  /// Names what the progress is of, in a run over many tables.
  void SetSubject(std::string subject) { subject_ = std::move(subject); }
  void ClearProgress();

  const report::TextOptions& text_options() const { return text_options_; }

  /// The prompt has put the findings and the plan on stdout already.
  bool printed_plan() const { return printed_plan_; }

 private:
  using Clock = std::chrono::steady_clock;

  std::string ProgressLine(int64_t done, int64_t total, Clock::time_point now) const;
  Status ReadApproval();

  const options::FrontEndOptions& options_;
  const report::TextOptions text_options_;
  const bool redraws_;  ///< stderr is a terminal that can rewrite a line.
  bool drawn_ = false;
  bool printed_plan_ = false;
  std::string subject_;
  std::string phase_;
  Clock::time_point phase_start_;
  Clock::time_point next_draw_;
};

}  // namespace caulk::cli
