#include "options/table.h"

#include <algorithm>

#include "base/text.h"

namespace caulk::options {
namespace {

using enum Command;

constexpr int kMaxThreads = 1024;

constexpr Heading kWhatToCheck{"What to check"};
constexpr Heading kWhatToFix{"What to fix", "by default, errors that have a safe fix"};
constexpr Heading kHowToCommit{"How to commit"};
constexpr Heading kConnection{"Connection",
                              "flags beat PYICEBERG_* variables, which beat .pyiceberg.yaml"};
constexpr Heading kTheCopy{"The copy", "by default it is reached as the table is"};
constexpr Heading kOutput{"Output"};

const std::vector<Command> kEveryCommand = {kCheck, kRepair, kApply, kUndo, kCompare, kRecover};

std::vector<Command> Without(Command command) {
  std::vector<Command> others = kEveryCommand;
  std::erase(others, command);
  return others;
}

const Option kOptions[] = {
    {.name = "SNAPSHOT",
     .type = SnapshotId(&UndoOptions::snapshot_id),
     .commands = {kUndo},
     .help = "The repair's snapshot id, if not the latest repair"},
    {.name = "COPY",
     .type = Location(&FrontEndOptions::copy),
     .commands = {kCompare},
     .help = "The copy's folder, metadata file, or namespace.table"},
    {.name = "--engine-path",
     .type = Location(&FrontEndOptions::engine_path),
     .commands = {kCheck, kRepair},
     .help = "A shared folder in which an engine's tasks keep their findings",
     .only_in = FrontEnd::kPython},

    {.name = "--depth",
     .form = "DEPTH",
     .type = DepthName({&CheckOptions::depth, &CompareOptions::depth}),
     .commands = {kCheck, kRepair, kCompare},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "metadata, sizes, footers (the default) or data",
     .docs = "`metadata` reads metadata, manifest lists and manifests, and touches no data file. "
             "`sizes` adds each file's existence and length. `footers`, the default, adds each "
             "file's footer. `data` adds every row, and settles what footers cannot."},
    {.name = "--no-column-metrics",
     .type = TurnsOff(&CheckOptions::column_metrics),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "Leave column statistics out",
     .docs = "Neither decode nor change column statistics."},
    {.name = "--file",
     .form = "PATH",
     .type = Paths(&CheckOptions::files),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "Only this file, by its path or its end",
     .docs = "Only this file: its whole path, or the end of it after a slash."},
    {.name = "--partition",
     .form = "K=V",
     .type = PartitionValues(&CheckOptions::partition),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "Only files with this partition value",
     .docs = "Only files with this partition value, spelled as reports spell it."},
    // Not echoed: another run would draw other files.
    {.name = "--sample",
     .form = "PERCENT",
     .type = Percentage(&CheckOptions::sample_percent),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .help = "Open only a random share of the files",
     .docs = "Open only this share of the files. Each run draws anew."},
    {.name = "--since",
     .form = "SNAPSHOT",
     .type = SnapshotId(&CheckOptions::since),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "Open only files added after this snapshot"},
    {.name = "--restore-from",
     .form = "[OLD=]FOLDER",
     .type = Locations(&CheckOptions::restore_from),
     .commands = {kCheck, kRepair},
     .heading = &kWhatToCheck,
     .echo = &EchoedOptions::selection,
     .help = "Look for lost files in this backup",
     .docs = "Look for lost files in this copy of the table's location, or of the prefix OLD. See "
             "[recovery.md](recovery.md)."},
    {.name = "--all-snapshots",
     .type = TurnsOn(&CheckOptions::all_snapshots),
     .commands = {kCheck},
     .heading = &kWhatToCheck,
     .help = "Every branch, tag and snapshot",
     .docs = "Every branch, tag and snapshot, reading each file once. Says which are safe to "
             "travel to."},
    {.name = "--all",
     .type = TurnsOn(&FrontEndOptions::all_tables),
     .commands = {kCheck},
     .heading = &kWhatToCheck,
     .help = "Every table in the catalog",
     .only_in = FrontEnd::kCommandLine},

    {.name = "--fix-warnings",
     .type = TurnsOn(&RepairOptions::fix_warnings),
     .commands = {kRepair},
     .heading = &kWhatToFix,
     .echo = &EchoedOptions::fixes,
     .help = "Warnings too"},
    {.name = "--backfill",
     .type = TurnsOn(&RepairOptions::backfill),
     .commands = {kRepair},
     .heading = &kWhatToFix,
     .echo = &EchoedOptions::fixes,
     .help = "Refresh stale statistics and add absent ones",
     .docs = "Refresh stale statistics and add absent ones, within the table's metrics modes."},
    {.name = "--only",
     .form = "NAME,...",
     .type = FindingNames(&RepairOptions::only),
     .commands = {kRepair},
     .heading = &kWhatToFix,
     .echo = &EchoedOptions::fixes,
     .help = "Only findings with these names or codes"},

    {.name = "--adopt",
     .form = "LIST_FILE",
     .type = Location(&RepairOptions::adopt),
     .commands = {kRepair},
     .heading = &kWhatToFix,
     .echo = &EchoedOptions::fixes,
     .help = "The data files of lost manifests, one on each line",
     .docs = "The data files of lost manifests, one on each line, where caulk cannot tell them "
             "from others. It needs `--unsafe-fixes`."},
    {.name = "--from",
     .form = "FOLDER|FILE",
     .type = Location(&RecoverOptions::from),
     .commands = {kRecover},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "The table's folder, or the metadata file that it is to have",
     .docs = "The table's folder, or the metadata file that it is to have. In Python it is "
             "`source`. See [recovery.md](recovery.md).",
     .second_keyword = "source"},
    {.name = "--yes",
     .type = TurnsOn(&FrontEndOptions::yes),
     .commands = {kRepair, kApply, kUndo, kRecover},
     .heading = &kHowToCommit,
     .help = "Do not ask; needed with JSON or no terminal",
     .docs = "Do not ask. It never implies `--unsafe-fixes`."},
    {.name = "--dry-run",
     .type = TurnsOn({&RepairOptions::dry_run, &UndoOptions::dry_run, &RecoverOptions::dry_run}),
     .commands = {kRepair, kUndo, kRecover},
     .heading = &kHowToCommit,
     .help = "Show the plan and write nothing",
     .docs = "Show the plan and the counts of a real run, and write nothing."},
    {.name = "--unsafe-fixes",
     .type = TurnsOn(
         {&CommitOptions::unsafe_fixes, &UndoOptions::unsafe_fixes, &RecoverOptions::unsafe_fixes}),
     .commands = {kRepair, kApply, kUndo, kRecover},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "Allow fixes that can lose rows or history",
     .docs = "Allow fixes that can lose rows or history. An undo that drops data files needs it."},
    {.name = "--no-rebase",
     .type = TurnsOff(&CommitOptions::rebase),
     .commands = {kRepair, kApply},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "Exit 4 if a manifest under repair was replaced",
     .docs = "Exit 4 if a manifest under repair was replaced meanwhile. By default the approved "
             "fixes move to the new head."},
    {.name = "--no-tag",
     .type = TurnsOff({&CommitOptions::keep_tag, &UndoOptions::keep_tag}),
     .commands = {kRepair, kApply, kUndo},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "Do not tag the parent of an unsafe commit",
     .docs = "Do not tag the parent of an unsafe commit. Expiry can then take the way back."},
    {.name = "--detached",
     .type = TurnsOn({&CommitOptions::detached, &UndoOptions::detached}),
     .commands = {kRepair, kApply, kUndo},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "Write the next metadata file, but move no pointer",
     .docs = "Write the next metadata file beside the old one, move no pointer, and print the "
             "location to register."},
    {.name = "--message",
     .form = "TEXT",
     .type = Text({&CommitOptions::message, &UndoOptions::message}),
     .commands = {kRepair, kApply, kUndo},
     .heading = &kHowToCommit,
     .echo = &EchoedOptions::fixes,
     .help = "Keep this note in the snapshot's summary"},
    {.name = "--save-plan",
     .form = "DIR",
     .type = Location(&RepairOptions::save_plan),
     .commands = {kRepair},
     .heading = &kHowToCommit,
     .help = "A dry run that keeps its plan for 'caulk apply'",
     .docs = "A dry run that keeps its plan and prints its digest. An interrupted run goes on "
             "where it stopped. See [plans.md](plans.md)."},
    {.name = "--expect",
     .form = "DIGEST",
     .type = Text(&ApplyOptions::expect_digest),
     .commands = {kApply},
     .heading = &kHowToCommit,
     .help = "Refuse a plan with any other digest"},

    {.name = "--catalog",
     .form = "NAME",
     .type = Text(&TableOptions::catalog),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "The catalog's name",
     .docs = "The catalog's name. In a SQL catalog it is part of each table's key."},
    {.name = "--uri",
     .form = "URI",
     .type = Location(&TableOptions::uri),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "Its address, such as https://... or sqlite:///...",
     .docs = "Its address."},
    {.name = "--warehouse",
     .form = "W",
     .type = Location(&TableOptions::warehouse),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "Its warehouse"},
    {.name = "--property",
     .form = "K=V",
     .type = Settings(&TableOptions::properties),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "Any other catalog or storage setting",
     .second_keyword = "properties"},
    // After --property, so that it beats a setting with the same key.
    {.name = "--credential",
     .form = "ID:SECRET",
     .type = SecretSetting(&TableOptions::properties, "credential"),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "OAuth2 client credentials",
     .docs = "OAuth2 client credentials. Other users can see a command line: prefer the file or a "
             "variable."},
    {.name = "--branch",
     .form = "NAME",
     .type = Text(&TableOptions::branch),
     .commands = Without(kCompare),
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "The branch, if not main",
     .docs = "The branch, if not `main`. A tag can be checked, but not repaired."},
    {.name = "--map-prefix",
     .form = "OLD=NEW",
     .type = PrefixMappings(&TableOptions::map_prefix),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "Read a table that was copied or moved",
     .docs = "Read a table that was copied or moved. A repair writes to the new place and records "
             "the old prefix. Split at the first `=`. Refused with a catalog."},
    {.name = "--max-rate",
     .form = "N",
     .type = PositiveNumber(&TableOptions::max_rate),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .echo = &EchoedOptions::connection,
     .help = "At most N remote requests a second"},
    {.name = "--threads",
     .form = "N",
     .type = Count(&TableOptions::threads, kMaxThreads),
     .commands = kEveryCommand,
     .heading = &kConnection,
     .help = "Worker threads, if not one for each core (16 or more on a remote store)",
     .docs = "From 1 to 1024. By default one for each core, and at least 16 on a remote store "
             "unless the depth is `data`."},

    {.name = "--copy-catalog",
     .form = "NAME",
     .type = Text(&CompareOptions::copy_catalog),
     .commands = {kCompare},
     .heading = &kTheCopy,
     .help = "The name of the copy's catalog"},
    {.name = "--copy-uri",
     .form = "URI",
     .type = Location(&CompareOptions::copy_uri),
     .commands = {kCompare},
     .heading = &kTheCopy,
     .help = "The address of the copy's catalog"},
    {.name = "--copy-property",
     .form = "K=V",
     .type = Settings(&CompareOptions::copy_properties),
     .commands = {kCompare},
     .heading = &kTheCopy,
     .help = "A catalog or storage setting for the copy alone",
     .second_keyword = "copy_properties"},
    {.name = "--copy-map-prefix",
     .form = "OLD=NEW",
     .type = PrefixMappings(&CompareOptions::copy_map_prefix),
     .commands = {kCompare},
     .heading = &kTheCopy,
     .help = "Where the copy keeps files from outside the table's folder"},

    {.name = "--output",
     .form = "text|json",
     .type = Choice(&FrontEndOptions::output, {"text", "json"}),
     .commands = kEveryCommand,
     .heading = &kOutput,
     .help = "JSON is one object for each table, also on failure",
     .docs = "See [JSON](#json). `explain` has it too, and also takes `markdown`.",
     .only_in = FrontEnd::kCommandLine},
    {.name = "--color",
     .form = "auto|always|never",
     .type = Choice(&FrontEndOptions::color, {"auto", "always", "never"}),
     .commands = kEveryCommand,
     .heading = &kOutput,
     .help = "Beats NO_COLOR and FORCE_COLOR",
     .docs = "Beats `NO_COLOR`, which beats `FORCE_COLOR`. `explain` has it too.",
     .only_in = FrontEnd::kCommandLine},
    {.name = "--progress",
     .type = TurnsOn(&FrontEndOptions::progress),
     .commands = kEveryCommand,
     .heading = &kOutput,
     .help = "Show progress even without a terminal",
     .docs = "Show progress without a terminal, as a line a second.",
     .only_in = FrontEnd::kCommandLine},
    {.name = "--html",
     .form = "FILE",
     .type = Text(&FrontEndOptions::html),
     .commands = {kCheck, kRepair},
     .heading = &kOutput,
     .help = "Also write the report as one web page",
     .docs = "For one table: also write one self-contained page, with the verdict, the damage by "
             "partition and by snapshot, and findings to filter. Past 5,000 findings the list is "
             "a sample; the charts still count all."},
};

const CommandInfo kCommands[] = {
    {kCheck, "check", CheckOptions()},       {kRepair, "repair", RepairOptions()},
    {kApply, "apply", ApplyOptions()},       {kUndo, "undo", UndoOptions()},
    {kCompare, "compare", CompareOptions()}, {kRecover, "recover", RecoverOptions()}};

}  // namespace

std::string Option::Keyword() const {
  return ReplaceAll(ToLower(name.substr(name.find_first_not_of('-'))), "-", "_");
}

std::span<const Option> AllOptions() { return kOptions; }

std::vector<const Option*> OptionsOf(Command command, FrontEnd front_end) {
  std::vector<const Option*> taken;
  for (const Option& option : kOptions) {
    if (option.only_in.value_or(front_end) == front_end &&
        std::ranges::count(option.commands, command) > 0) {
      taken.push_back(&option);
    }
  }
  return taken;
}

std::span<const CommandInfo> AllCommands() { return kCommands; }

const CommandInfo& InfoOf(Command command) {
  const CommandInfo* info = std::ranges::find(kCommands, command, &CommandInfo::command);
  CAULK_ASSERT(info != std::end(kCommands));
  return *info;
}

}  // namespace caulk::options
