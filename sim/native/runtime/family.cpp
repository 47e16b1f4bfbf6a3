// Carries a finding to the exit status, even from a child whose own status nobody reads. The first process
// that loads the runtime shares a flag with its descendants, who find it through the environment.
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <vector>

#include "process.h"

namespace streamsim {
namespace {

constexpr char kVariable[] = "STREAMSIM_FAMILY";
constexpr char kFileName[] = "streamsim family";
constexpr int kExitFindings = 66;

using Flag = std::atomic<bool>;

std::atomic<pid_t> foundBy;  // this process, once it has a finding
Flag *foundInFamily;
pid_t founder;  // the process that made that flag
std::vector<char *> *environment;

void mapFlag(int file) {
  void *page = mmap(nullptr, sizeof(Flag), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (page != MAP_FAILED) foundInFamily = static_cast<Flag *>(page);
}

// The path is that of a descriptor of the founder's, which may have closed it and opened something else.
void joinFamily(const char *path) {
  char target[64] = {};
  if (readlink(path, target, sizeof target - 1) < 0) return;
  if (strncmp(target, "/memfd:", strlen("/memfd:")) != 0 || !strstr(target, kFileName)) return;
  const int file = open(path, O_RDWR | O_CLOEXEC);
  if (file < 0) return;
  mapFlag(file);
  close(file);
}

void foundFamily() {
  const int made = memfd_create(kFileName, MFD_CLOEXEC);
  if (made < 0) return;
  constexpr int kOutOfTheWay = 200;  // Programs may count on the low descriptors.
  const int file = fcntl(made, F_DUPFD_CLOEXEC, kOutOfTheWay);
  close(made);
  if (file < 0 || ftruncate(file, sizeof(Flag)) != 0) return;
  mapFlag(file);
  founder = getpid();
  char path[64];
  if (snprintf(path, sizeof path, "/proc/%d/fd/%d", founder, file) > 0) setenv(kVariable, path, 1);
}

__attribute__((constructor)) void findFamily() {
  const Unwatched unwatched;
  environmentAtLoad();
  const char *path = getenv(kVariable);
  if (path) joinFamily(path);
  if (!foundInFamily) foundFamily();
}

}  // namespace

const std::vector<char *> &environmentAtLoad() {
  if (!environment) retakeEnvironment();
  return *environment;
}

void retakeEnvironment() {
  environment = new std::vector<char *>;
  for (char **variable = environ; variable && *variable; variable++) environment->push_back(strdup(*variable));
}

bool hasRelatives() {
  siginfo_t child = {};
  return founder != getpid() || waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0;
}

void noteFinding() {
  foundBy = getpid();
  if (foundInFamily) *foundInFamily = true;
}

int verdictSoFar() {
  if (foundBy == getpid()) return kExitFindings;
  if (founder != getpid() || !foundInFamily || !*foundInFamily) return 0;
  static std::atomic<bool> said;
  if (!said.exchange(true)) say("a child process has had a finding");
  return kExitFindings;
}

}  // namespace streamsim
