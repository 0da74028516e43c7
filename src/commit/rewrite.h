#pragma once

// The stage that writes new manifests, and reads them back beside the old ones.

#include "plan/revision.h"
#include "scan/run_stage.h"

namespace caulk::commit {

/// Where one commit's new files go. Everything there is its own, whichever attempt wrote it.
struct Destination {
  std::string manifest_folder;
  std::string uuid_start;  ///< All but the last group of the UUID in each manifest's name.
  std::string vector_folder;
};

class Rewriter {
 public:
  static constexpr scan::StageId kId = scan::StageId::kRewrite;
  struct Input {
    findings::Selection selection;
    Destination destination;
  };
  using Task = plan::Recipe;
  using Output = plan::Written;

  Rewriter(const evidence::TableAccess& access, const scan::Runtime& runtime, const Input& input)
      : access_(access), runtime_(runtime), input_(input) {}

  /// Leaves no file behind if it fails.
  Result<Output> Run(const plan::Recipe& recipe);

 private:
  const evidence::TableAccess& access_;
  const scan::Runtime& runtime_;
  const Input& input_;
  iceberg::ManifestReader reader_;
};

/// For a failed write of a file that nothing names yet: only the table's commit can be in doubt.
Error WithoutDoubt(Error error);

// These pass only between processes of one release.
inline auto Members(Destination& v) {
  return std::tie(v.manifest_folder, v.uuid_start, v.vector_folder);
}
inline auto Members(Rewriter::Input& v) { return std::tie(v.selection, v.destination); }

}  // namespace caulk::commit
