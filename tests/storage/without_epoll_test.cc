// With CAULK_TEST_WITHOUT_EPOLL set, this program's tests meet a kernel that forbids epoll.

#include <sys/epoll.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <cstdlib>

#include "base/module.h"
#include "storage/http_transport.h"
#include "support/testing.h"

namespace {
std::atomic<int> calls = 0;
}

extern "C" int epoll_create1(int flags) noexcept {  // NOLINT(readability-identifier-naming)
  ++calls;
  if (std::getenv("CAULK_TEST_WITHOUT_EPOLL") == nullptr)
    return static_cast<int>(syscall(SYS_epoll_create1, flags));
  errno = ENOSYS;
  return -1;
}

namespace caulk::storage {
namespace {

TEST(WithoutEpoll, StandsBetweenTheTransportAndTheKernel) {
  ASSERT_OK_AND_ASSIGN(const HttpApi* api, LoadModule<HttpApi>("http"));
  const int before = calls;
  api->open({});
  EXPECT_GT(calls, before);
}

}  // namespace
}  // namespace caulk::storage
