// Makes the option tables of docs/cli.md, and keeps them in step.

#include <cstdlib>
#include <set>

#include "base/text.h"
#include "options/table.h"
#include "support/testing.h"

namespace caulk::options {
namespace {

std::string RowOf(const Option& option) {
  std::string commands;
  for (const Command command : option.commands) {
    commands += fmt::format("{}`{}`", commands.empty() ? "" : ", ", InfoOf(command).name);
  }
  return fmt::format(
      "| `{}{}{}` | {} | {}{} |\n", option.name, option.form.empty() ? "" : " ",
      ReplaceAll(std::string(option.form), "|", "\\|"),
      option.commands.size() == AllCommands().size() ? "all" : commands,
      option.docs.empty() ? fmt::format("{}.", option.help) : std::string(option.docs),
      option.type.repeatable() ? " Repeatable." : "");
}

std::string TableOf(const Heading* heading) {
  std::string table = "| Option | Commands | Meaning |\n| --- | --- | --- |\n";
  for (const Option& option : AllOptions()) {
    if (option.heading == heading) table += RowOf(option);
  }
  return table;
}

TEST(Docs, HaveTheCurrentTables) {
  constexpr const char* kPath = "docs/cli.md";
  std::string current = test::ReadFile(kPath);
  std::set<const Heading*> headings;
  for (const Option& option : AllOptions()) {
    if (option.heading == nullptr || !headings.insert(option.heading).second) continue;
    const std::string marker = fmt::format("<!-- options: {} -->\n", option.heading->title);
    const size_t found = current.find(marker);
    const size_t end = current.find("<!-- end of options -->", found);
    ASSERT_NE(end, std::string::npos) << kPath << " has no pair of markers from " << marker;
    const size_t start = found + marker.size();
    current.replace(start, end - start, "\n" + TableOf(option.heading) + "\n");
  }
  if (std::getenv("CAULK_UPDATE_DOCS") != nullptr) test::WriteFile(kPath, current);
  EXPECT_TRUE(test::ReadFile(kPath) == current)
      << kPath << " is stale. Run: CAULK_UPDATE_DOCS=1 ./dev unit options";
}

}  // namespace
}  // namespace caulk::options
