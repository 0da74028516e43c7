#include "base/module.h"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>
#include <string>

#include "base/error.h"

namespace caulk {
namespace {

/// The shared library that holds this code; null if the program does.
const char* OwnLibrary() {
  static const char kAnchor = 0;
  Dl_info info;
  link_map* map = nullptr;
  const bool in_library =
      dladdr1(&kAnchor, &info, reinterpret_cast<void**>(&map), RTLD_DL_LINKMAP) != 0 &&
      map->l_name[0] != '\0';
  return in_library ? map->l_name : nullptr;
}

/// With links resolved.
std::string FolderOf(const char* file) {
  std::array<char, PATH_MAX> resolved{};
  if (realpath(file, resolved.data()) == nullptr) return {};
  const std::string_view path = resolved.data();
  return std::string(path.substr(0, path.rfind('/')));
}

/// The Arrow that a library uses, or for null the one that is global.
void* ArrowOf(const char* library) {
  void* handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* function = dlsym(handle, "_ZN5arrow12GetBuildInfoEv");
  dlclose(handle);
  return function;
}

/// Another's process may hold a second Arrow, now or later, whose symbols would come before ours if
/// it is global. Binding deeply does not go well with a preloaded allocator, so it is the last
/// resort.
int Binding(const char* library) {
  if (library == nullptr) return RTLD_LAZY;
  const void* global = ArrowOf(nullptr);
  return global == nullptr || global == ArrowOf(library) ? RTLD_NOW : RTLD_NOW | RTLD_DEEPBIND;
}

}  // namespace

Result<const void*> LoadModuleTable(std::string_view name) {
  static const char* const kLibrary = OwnLibrary();
  static const std::string kFolder = FolderOf(kLibrary == nullptr ? "/proc/self/exe" : kLibrary);
  // A build tree or a wheel; an installed library; an installed program.
  for (const std::string_view below : {"", "/caulk", "/../lib/caulk"}) {
    const std::string path = fmt::format("{}{}/caulk_{}.so", kFolder, below, name);
    if (access(path.c_str(), F_OK) != 0) continue;
    void* module = dlopen(path.c_str(), Binding(kLibrary) | RTLD_LOCAL);
    void* table = module == nullptr ? nullptr : dlsym(module, "caulk_module_table");
    if (table == nullptr) return Fail(ErrorKind::kConfig, "cannot load {}: {}", path, dlerror());
    return reinterpret_cast<const void* (*)()>(table)();
  }
  return Fail(ErrorKind::kConfig, "caulk_{}.so is missing from {}: install caulk again", name,
              kFolder);
}

}  // namespace caulk
