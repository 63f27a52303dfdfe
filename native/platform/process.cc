#include "platform/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "platform/descriptor.h"

namespace offload::platform {
namespace {

namespace fs = std::filesystem;

class PrivateFolder {
 public:
  explicit PrivateFolder(const std::string& path) : path_(path) {
    if (mkdir(path.c_str(), S_IRWXU) != 0) throwSystemError("cannot make " + path);
  }
  ~PrivateFolder() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  Descriptor create(const std::string& name) const {
    const fs::path path = path_ / name;
    fs::create_directories(path.parent_path());
    const std::string what = "cannot write " + path.string();
    return {open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR), what};
  }

  // Empty if there is no such file.
  template <class Bytes>
  Bytes read(const std::string& name) const {
    std::ifstream file(path_ / name, std::ios::binary | std::ios::ate);
    if (!file) return {};
    Bytes bytes(static_cast<size_t>(file.tellg()), {});
    file.seekg(0).read(reinterpret_cast<char*>(bytes.data()),
                       static_cast<std::streamsize>(bytes.size()));
    return bytes;
  }

 private:
  fs::path path_;
};

std::vector<char*> pointersTo(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

pid_t spawn(const ProcessRequest& request, const Descriptor& log) {
  const std::vector<char*> arguments = pointersTo(request.command);
  const std::vector<char*> environment = pointersTo(request.environment);

  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, log.number(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, log.number(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);

  // Node ignores and blocks signals that the program expects to act as usual.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int failure =
      posix_spawn(&child, arguments[0], &files, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throwSystemError("cannot start " + request.command[0], failure);
  return child;
}

}  // namespace

ProcessResult runProcess(const ProcessRequest& request) {
  const PrivateFolder folder(request.folder);
  for (const auto& [name, bytes] : request.inputs) {
    folder.create(name).writeAll(bytes.data(), bytes.size());
  }
  const pid_t child = spawn(request, folder.create(".log"));
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throwSystemError("cannot wait for " + request.command[0]);
  }

  ProcessResult result;
  if (WIFSIGNALED(status)) result.signal = WTERMSIG(status);
  if (WIFEXITED(status)) result.exitCode = WEXITSTATUS(status);
  result.log = folder.read<std::string>(".log");
  if (status == 0) result.output = folder.read<std::vector<std::byte>>(request.output);
  return result;
}

}  // namespace offload::platform
