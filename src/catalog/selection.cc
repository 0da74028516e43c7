#include "catalog/selection.h"

#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/escape.h"
#include "base/suggest.h"
#include "storage/path.h"

namespace caulk {
namespace catalog {
namespace {

bool IsPath(std::string_view pattern) { return pattern.find('/') != std::string_view::npos; }

std::string_view LiteralStart(std::string_view pattern) {
  return pattern.substr(0, pattern.find_first_of("*?["));
}

/// The narrowest namespace that holds all that a pattern can match.
std::string RootOf(std::string_view pattern) {
  const std::string_view start = LiteralStart(pattern);
  if (const size_t dot = start.rfind('.'); dot != std::string_view::npos)
    return std::string(start.substr(0, dot));
  return start == pattern ? std::string(pattern) : "";
}

bool Matches(const std::string& pattern, const std::string& name) {
  if (IsPath(pattern)) return name == TargetName(pattern);
  return name == pattern || fnmatch(pattern.c_str(), name.c_str(), FNM_NOESCAPE) == 0 ||
         fnmatch((pattern + ".*").c_str(), name.c_str(), FNM_NOESCAPE) == 0;
}

bool IsExcluded(const TablePatterns& wanted, const std::string& name) {
  return std::ranges::any_of(wanted.exclude,
                             [&](const std::string& pattern) { return Matches(pattern, name); });
}

bool MayMatchIn(std::string_view pattern, const std::string& name_space) {
  const std::string_view start = LiteralStart(pattern);
  return start.starts_with(name_space + ".") || (name_space + ".").starts_with(start);
}

/// Lists each namespace once, however many patterns name it.
class Selector {
 public:
  Selector(const TablePatterns& wanted, Selection& selection)
      : wanted_(wanted), selection_(selection) {}

  Status Add(const std::string& pattern) {
    const std::string root = RootOf(pattern);
    const Result<Listing>& listing = ListOnce(root);
    if (listing.Is(ErrorKind::kInterrupted)) return listing.error();
    if (listing.Is(ErrorKind::kUsage))
      return Note({ErrorKind::kUsage, listing.error().message + Suggest(pattern)});
    if (!listing.ok()) return Note(listing.error());
    bool is_answered = false;
    for (const auto& [name_space, failure] : listing->failures) {
      if (!MayMatchIn(pattern, name_space)) continue;
      is_answered = true;
      if (!IsExcluded(wanted_, name_space + ".*")) CAULK_TRY(Note(failure));
    }
    for (const Identifier& id : listing->tables) {
      std::string name = id.ToString();
      if (!Matches(pattern, name)) continue;
      is_answered = true;
      if (!IsExcluded(wanted_, name)) selection_.targets.push_back({std::move(name), id});
    }
    if (is_answered) return {};
    // A misspelt name must not look like a sound table.
    return Note(Fail(ErrorKind::kUsage, "there are no tables {}{}",
                     pattern == "*"           ? "in the catalog"
                     : pattern == root + ".*" ? "in namespace " + root
                                              : "that match " + pattern,
                     Suggest(pattern)));
  }

 private:
  const Result<Listing>& ListOnce(const std::string& root) {
    if (!listings_.contains(root)) listings_.emplace(root, selection_.catalog->List(root));
    return listings_.at(root);
  }

  std::string Suggest(std::string_view pattern) {
    const Result<Listing>& all = ListOnce("");
    if (!all.ok()) return {};
    const bool is_glob = pattern.ends_with(".*");
    std::set<std::string> names;
    for (const Identifier& id : all->tables) {
      names.insert(is_glob ? id.name_space + ".*" : id.name_space);
      if (!is_glob) names.insert(id.ToString());
    }
    return DidYouMean(pattern, std::vector(names.begin(), names.end()));
  }

  Status Note(const Error& failure) {
    if (noted_.insert(failure.message).second) selection_.failures.push_back(failure);
    return {};
  }

  const TablePatterns& wanted_;
  Selection& selection_;
  std::map<std::string, Result<Listing>> listings_;
  std::set<std::string> noted_;
};

}  // namespace

Result<Selection> Select(const TablePatterns& wanted, const TableOptions& options) {
  Selection selection;
  Selector selector(wanted, selection);
  for (const std::string& pattern :
       wanted.patterns.empty() ? std::vector<std::string>{"*"} : wanted.patterns) {
    if (IsPath(pattern)) {
      if (!IsExcluded(wanted, TargetName(pattern)))
        selection.targets.push_back({TargetName(pattern)});
      continue;
    }
    if (selection.catalog == nullptr) {
      CAULK_ASSIGN(selection.catalog, OpenCatalog(options));
    }
    CAULK_TRY(selector.Add(pattern));
  }
  std::vector<Target>& targets = selection.targets;
  std::ranges::sort(targets, {}, &Target::name);
  targets.erase(std::ranges::unique(targets, {}, &Target::name).begin(), targets.end());
  if (!targets.empty()) return selection;
  if (!selection.failures.empty()) return selection.failures[0];
  return Fail(ErrorKind::kUsage, "--exclude leaves no table");
}

bool Selects(const TablePatterns& wanted, const std::string& name) {
  const auto matches = [&](const std::string& pattern) { return Matches(pattern, name); };
  return (wanted.patterns.empty() ? !IsPath(name)
                                  : std::ranges::any_of(wanted.patterns, matches)) &&
         !IsExcluded(wanted, name);
}

std::string TargetName(std::string_view table) {
  return IsPath(table) ? std::string(storage::WithoutFinalSlash(AbsolutePath(table)))
                       : std::string(table);
}

Result<std::unique_ptr<TableHandle>> OpenTarget(const Target& target, Catalog* catalog,
                                                const TableOptions& options) {
  return target.id ? catalog->Open(*target.id, /*detached=*/false)
                   : OpenTable(target.name, options);
}

}  // namespace catalog

Result<TableListing> List(const ListOptions& options) {
  CAULK_ASSIGN(catalog::Selection selection, catalog::Select(options, options));
  TableListing listing{.failures = std::move(selection.failures)};
  if (selection.catalog != nullptr) listing.catalog = selection.catalog->config().name;
  for (catalog::Target& target : selection.targets)
    listing.tables.push_back(std::move(target.name));
  return listing;
}

}  // namespace caulk
