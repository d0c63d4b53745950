#include "daemon/process/child.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "agents/posix.hpp"

namespace hakofleet {
namespace {
/// Runs on the parent's memory between vfork and exec, and so makes nothing but system calls.
[[noreturn]] void become(const Launch& launch, char* const* arguments, pid_t parent, volatile int& error) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);
  ::setpgid(0, 0);
  sigset_t none;
  ::sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);
  for (const int descriptor : launch.descriptors) ::fcntl(descriptor, F_SETFD, 0);
  if (launch.output >= 0) ::dup2(launch.output, STDOUT_FILENO);
  if (launch.errors >= 0) ::dup2(launch.errors, STDERR_FILENO);
  ::execv(arguments[0], arguments);
  error = errno;
  ::_exit(127);
}
}  // namespace

std::string describe(Ending ending) {
  if (ending.signal == 0) return fmt::format("exited with code {}", ending.code);
  return fmt::format("was ended by signal {} ({})", ending.signal, ::strsignal(ending.signal));
}

Child::Child(const Launch& launch) {
  std::vector<char*> arguments;
  arguments.reserve(launch.arguments.size() + 1);
  for (const std::string& argument : launch.arguments) arguments.push_back(const_cast<char*>(argument.c_str()));
  arguments.push_back(nullptr);

  // posix_spawn cannot ask for the parent-death signal, and fork would copy our page tables a thousand times.
  const pid_t parent = ::getpid();
  volatile int error = 0;
  const pid_t pid = ::vfork();
  if (pid == 0) become(launch, arguments.data(), parent, error);
  if (pid > 0 && error != 0) {
    ::waitpid(pid, nullptr, 0);
    errno = error;
  }
  if (pid < 0 || error != 0) throw_errno("cannot start '" + launch.arguments.front() + "'");
  pid_ = pid;
}

Child::~Child() {
  if (ending_) return;
  signal(SIGKILL);
  while (::waitpid(pid_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Child::signal(int number) const {
  if (!ending_) ::kill(pid_, number);
}

std::optional<Ending> Child::wait(std::chrono::milliseconds patience) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!ending_) {
    if (int status = 0; ::waitpid(pid_, &status, WNOHANG) == pid_) {
      ending_ = WIFSIGNALED(status) ? Ending{.signal = WTERMSIG(status)} : Ending{.code = WEXITSTATUS(status)};
    } else if (std::chrono::steady_clock::now() >= deadline) {
      break;
    } else {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }
  return ending_;
}
}  // namespace hakofleet
