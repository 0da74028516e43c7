// The grammar of `caulk checkpoint`, and its help.

#include "cli/checkpoint_command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "cli/checkpoint_tools.h"
#include "cli/not_empty.h"

namespace caulk::cli {
namespace {

constexpr const char* kExitStatusHelp = R"(

Exit status:
  0  done
  1  the checkpoint is damaged
  2  bad usage, or no checkpoint there
  3  could not look at everything, or could not listen)";

void AddServe(CLI::App& parent, int& exit_status) {
  const auto a = std::make_shared<ServeArguments>();
  CLI::App* app = parent.add_subcommand("serve", "Keep one checkpoint's blocks, over Arrow Flight");
  app->footer(
      std::string("It prints its location, then serves until it is released, its lease "
                  "lapses or it is signalled.\n\nExample:\n"
                  "  CAULK_CHECKPOINT_TOKEN=$(openssl rand -hex 16) caulk checkpoint serve") +
      kExitStatusHelp);
  app->add_option("--host", a->host, "The address to listen on; 127.0.0.1 by default");
  app->add_option("--port", a->port, "Any free one by default")->check(CLI::Range(0, 65535));
  app->add_option("--token-file", a->token_file, "Holds the token, else $CAULK_CHECKPOINT_TOKEN");
  app->add_option("--tls-cert", a->tls_certificate_file, "A PEM certificate; turns TLS on");
  app->add_option("--tls-key", a->tls_key_file, "Its PEM key");
  auto* storage = app->add_option("--storage", a->storage, "disk by default")
                      ->check(CLI::IsMember({"disk", "memory", "memory_and_disk"}));
  app->add_option("--memory-bytes", a->memory_bytes, "The budget for memory; 1 GiB by default");
  app->add_option("--folder", a->folder, "Where to make its private folder; $TMPDIR by default");
  app->add_option("--path", a->path, "Keep blocks in this folder instead, also after it leaves")
      ->excludes(storage);
  app->add_option("--lease", a->lease_seconds, "Leave after so many seconds without a renewal");
  app->add_option("--location-file", a->location_file,
                  "Holds its location while it serves; goes with its folder, if that is empty");
  app->callback([a, &exit_status] { exit_status = ServeBlocks(*a); });
}

void AddInspect(CLI::App& parent, const std::string& name, const char* purpose, bool verify,
                int& exit_status) {
  const auto a = std::make_shared<InspectArguments>();
  a->verify = verify;
  CLI::App* app = parent.add_subcommand(name, purpose);
  app->footer("Example:\n  caulk checkpoint " + name + " plans/orders" + kExitStatusHelp);
  app->add_option("PATH", a->path, "The checkpoint's folder or URL")->required();
  if (verify) app->add_option("--key-file", a->key_file, "Holds the 32 bytes of its key");
  app->add_option("--property", a->properties, "A storage setting, such as s3.endpoint=URL")
      ->type_name("K=V")
      ->allow_extra_args(false);
  app->add_option("--output", a->output, "")->check(CLI::IsMember({"text", "json"}));
  app->callback([a, &exit_status] { exit_status = InspectCheckpoint(*a); });
}

}  // namespace

void AddCheckpointCommand(CLI::App& app, int& exit_status) {
  CLI::App* command = app.add_subcommand("checkpoint", "Serve, show or verify a sealed checkpoint");
  command->footer(std::string("Example:\n  caulk checkpoint verify plans/orders") +
                  kExitStatusHelp);
  command->require_subcommand(1);
  AddServe(*command, exit_status);
  AddInspect(*command, "show", "List a stored checkpoint's partitions", false, exit_status);
  AddInspect(*command, "verify", "Read every copy, and compare it with the seal", true,
             exit_status);
  // The tools take an empty value for an absent one: no TLS, no lease, another token.
  for (CLI::App* tool : command->get_subcommands({})) {
    for (CLI::Option* option : tool->get_options()) {
      // Unlike a check, a transform comes before the option's own checks.
      if (option->nonpositional() && option->get_expected() > 0) option->transform(NotEmpty());
    }
  }
}

}  // namespace caulk::cli
