#pragma once

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

namespace offload::platform {

// A program to run with files that exist only while it does.
struct ProcessRequest {
  std::vector<std::string> command;      // the program's path, then its arguments
  std::vector<std::string> environment;  // NAME=value
  std::string folder;                    // made private, and removed afterwards; must not exist
  std::vector<std::pair<std::string, std::vector<std::byte>>> inputs;  // paths within the folder
  std::string output;  // the file within the folder to read back, if the program succeeds
};

struct ProcessResult {
  int exitCode = 0;
  int signal = 0;   // what killed it, if anything did
  std::string log;  // standard output and error together
  std::vector<std::byte> output;
};

// Blocks until the program has ended. Uses no shell and does not copy this process. Throws
// std::system_error if the program cannot be started or the files cannot be written.
ProcessResult runProcess(const ProcessRequest& request);

}  // namespace offload::platform
