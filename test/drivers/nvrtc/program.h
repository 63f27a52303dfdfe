#pragma once

#include <map>
#include <string>
#include <vector>

#include "host-image.h"

struct _nvrtcProgram {  // NVRTC's own name
  std::string source;
  std::string name;
  std::map<std::string, std::string> headers;
  std::vector<std::string> expressions;

  std::string log;
  std::string cubin;
  std::string ptx;
  std::map<std::string, std::string> loweredNames;
};

namespace stand_in {

using Program = _nvrtcProgram;

// A shared library, or nothing. Either way it fills in the program's log, in NVRTC's words.
std::string buildForHost(Program& program, const std::vector<std::string>& hostOptions);

// Compiles the program with each library in STAND_IN_REAL_NVRTC. Throws std::runtime_error if one
// refuses it, or sees other parameters.
void crossCheck(const Program& program, int count, const char* const* options);

// Images whose outside lists the library's kernels and variables.
std::string wrapAsCubin(const std::string& bytes, const HostLibrary& library, unsigned sm);
// As with -G, debug PTX also has the names of the other functions, and DWARF.
std::string wrapAsPtx(const std::string& bytes, const HostLibrary& library, unsigned sm,
                      bool isDebug);

}  // namespace stand_in
