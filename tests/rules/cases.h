#pragma once

// A case has a name, changes a sound scene of scenes.h, and says what the rules then find:
//
//   {"size too small", [](auto& e) { e.file.size_bytes = 900; },
//    "error file-size-wrong: safe {size=1000}"},
//
// describe.h gives the form of that text. Each case becomes a test of its own.

#include <initializer_list>

#include "rules/scenes.h"

namespace caulk::rules::test {

template <typename Scene>
struct Case {
  const char* name;
  void (*arrange)(Scene&);
  const char* expected;
};

/// Registers a rule's table of cases.
template <typename Scene>
struct Cases {
  Cases(const char* rule, std::initializer_list<Case<Scene>> cases);
};

/// Registers a test of what no table can list. It gives a counterexample, or else nothing.
struct Property {
  Property(const char* rule, const char* name, std::string (*refute)());
};

}  // namespace caulk::rules::test
