// How the stand-ins find their sources, and run the programs that build kernels.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace stand_in {

// A file of test/drivers. It is found from the calling library's own place, build-dev/drivers, so
// that a built checkout can be moved.
std::filesystem::path sourceFile(const std::string& name);

std::string readFile(const std::filesystem::path& path);

// Returns the exit code, or -1. The program's standard error goes to `log`.
int runProgram(std::vector<std::string> command, const std::filesystem::path& log);

// A new folder, which is removed with all that it holds.
class TemporaryFolder {
 public:
  // Throws std::runtime_error.
  TemporaryFolder();
  ~TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace stand_in
