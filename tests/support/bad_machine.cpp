// A library to preload, which lets a test stall a program's syncs and move its clock. MCPGATE_TEST_MACHINE names a
// file that holds a Controls, and that the test writes to while the program runs.
#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdlib>
#include <ctime>

namespace {

struct Controls {
  std::atomic<std::int32_t> syncs_stall;
  std::atomic<std::int32_t> seconds_ahead;
};

const Controls& controls() {
  static const auto* const mapped = [] {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets a variable
    const char* const path = std::getenv("MCPGATE_TEST_MACHINE");
    void* const address = ::mmap(nullptr, sizeof(Controls), PROT_READ, MAP_SHARED,
                                 ::open(path != nullptr ? path : "", O_RDONLY | O_CLOEXEC), 0);
    static const Controls idle{};
    return address == MAP_FAILED ? &idle : static_cast<const Controls*>(address);
  }();
  return *mapped;
}

template <typename Function>
Function* original(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

int sync_when_able(const char* name, int file) {
  while (controls().syncs_stall != 0) ::usleep(2000);
  return original<int(int)>(name)(file);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" int fsync(int file) { return sync_when_able("fsync", file); }
extern "C" int fdatasync(int file) { return sync_when_able("fdatasync", file); }

extern "C" int clock_gettime(clockid_t clock, timespec* time) noexcept {
  static auto* const read = original<int(clockid_t, timespec*)>("clock_gettime");
  const int status = read(clock, time);
  if (status == 0 && clock == CLOCK_REALTIME) time->tv_sec += controls().seconds_ahead;
  return status;
}
#pragma GCC visibility pop
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
