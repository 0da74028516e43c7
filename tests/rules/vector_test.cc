#include "rules/cases.h"

namespace caulk::rules::test {
namespace {

using State = formats::VectorState;

evidence::VectorEvidence& Blob(EntryScene& e) {
  e.Vector();
  return *e.seen.vector;
}

constexpr const char* kCopied =
    "error deletion-vector-damaged: safe {vector=0 1 2 3 4 5 6 7 8 9} [recount relocate]";
constexpr const char* kDropped = "error deletion-vector-damaged: unsafe(10) {drop} [drop detach]";

const Cases<EntryScene> kCases(
    "Vector",
    {
        {"sound", [](auto& e) { e.Vector(); }, "sound"},
        {"CRC not inverted", [](auto& e) { Blob(e).state = State::kChecksumNotInverted; }, kCopied},
        {"length field wrong", [](auto& e) { Blob(e).state = State::kLengthWrong; }, kCopied},
        {"in no Puffin footer", [](auto& e) { Blob(e).is_in_footer = false; }, kCopied},
        {"CRC wrong", [](auto& e) { Blob(e).state = State::kChecksumWrong; }, kDropped},
        {"no framing", [](auto& e) { Blob(e).state = State::kBadFraming; }, kDropped},
        {"bad bitmap", [](auto& e) { Blob(e).state = State::kBadBitmap; }, kDropped},
        {"the entry points elsewhere", [](auto& e) { Blob(e).offset = 64; },
         "error deletion-vector-damaged: safe {offset=64, length=60} [relocate]"},
        {"record count is not the cardinality",
         [](auto& e) {
           e.Vector();
           e.file.record_count = 3;
         },
         "error record-count-wrong: safe {rows=10} [recount]"},
        {"no data file to copy it for",
         [](auto& e) {
           Blob(e).is_in_footer = false;
           e.file.referenced_data_file.reset();
         },
         "error delete-rows-invalid: manual; error deletion-vector-damaged: manual"},
    });

}  // namespace
}  // namespace caulk::rules::test
