// without FEATURE[,FEATURE…] COMMAND…: runs the command as on a machine that lacks those features of the kernel.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdio>
#include <string_view>
#include <utility>
#include <vector>

int main(int argc, char** argv) {
  if (argc < 3) return 2;
  std::vector<sock_filter> filter{{BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)}};
  for (const auto& [feature, call] : {std::pair<const char*, unsigned>{"namespaces", SYS_unshare},
                                      {"landlock", SYS_landlock_create_ruleset},
                                      {"seccomp", SYS_seccomp},
                                      {"pidfd_getfd", SYS_pidfd_getfd}}) {
    if (!std::string_view(argv[1]).contains(feature)) continue;
    filter.push_back({BPF_JMP | BPF_JEQ | BPF_K, 0, 1, call});
    filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | EPERM});
  }
  filter.push_back({BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW});
  const sock_fprog program{static_cast<unsigned short>(filter.size()), filter.data()};
  if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0)
    ::execvp(argv[2], argv + 2);
  std::perror("without");
  return 126;
}
