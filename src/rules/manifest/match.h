// Which unreferenced files are those that lost manifests listed. It never guesses: files are taken
// only if no other set of them matches.

#pragma once

#include <functional>

#include "evidence/lost_manifest.h"

namespace caulk::rules {

/// A file that nothing live names.
struct Stray {
  evidence::Amount amount;
  std::string_view write_id;  ///< The UUID in its name, which the files of one write share.
  int64_t modified_ms = 0;
  bool is_doubtful =
      false;  ///< A manifest that no snapshot lists gives it to a commit that is not known.
};

/// The ADDED entries of a lost manifest that are still lacking, or the EXISTING ones.
struct Gap {
  evidence::Amount wanted;
  bool knows_bytes = false;
  int64_t least_sequence_number = 0;
  int64_t most_sequence_number = 0;
  int64_t committed_ms = 0;   ///< No earlier than its manifest was committed.
  std::string_view write_id;  ///< The UUID in its manifest's name.

  // What Match finds. Where the files of several gaps are known only together, it also widens
  // the sequence numbers.
  std::vector<uint32_t> files;
  std::string obstacle;
};

struct Puzzle {
  std::span<const Stray> strays;
  std::function<bool(size_t gap, uint32_t stray)> fits;
  std::optional<int64_t> size_bytes;  ///< Of all the gaps together.
  bool trusts_times =
      false;              ///< The table's files still have the times at which they were written.
  bool is_named = false;  ///< The user has chosen the strays, which need not fill the gaps.
  /// Whether an equality delete may have a sequence number above the first and up to the second.
  std::function<bool(int64_t, int64_t)> has_deletes_between;
};

void Match(const Puzzle& puzzle, std::span<Gap> gaps);

}  // namespace caulk::rules
