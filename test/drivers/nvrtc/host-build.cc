// Builds a program with the system's C++ compiler.
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <regex>
#include <sstream>

#include "nvrtc/program.h"
#include "tools.h"

namespace stand_in {
namespace {

namespace fs = std::filesystem;

// A test that copies the library elsewhere names the header itself.
fs::path builtInsHeader() {
  if (const char* named = std::getenv("STAND_IN_BUILT_INS")) return named;
  return sourceFile("nvrtc/built-ins.h");
}

// The two things that no macro can do: name dynamic shared memory, and attach a launch bound.
std::string withSharedMemory(const std::string& source) {
  static const std::regex declaration(
      R"(extern\s+__shared__\s+(?:__align__\(\w+\))?([^;\[]+?)\b(\w+)\s*\[\s*\])");
  return std::regex_replace(source, declaration,
                            "$1* const $2 = static_cast<$1*>(__stand_in_self->sharedMemory)");
}

std::string launchBoundOf(const std::string& expression, const std::string& source) {
  static const std::regex bound(R"(__launch_bounds__\s*\((\w+)[^)]*\)\s*(?:void\s+)?(\w+))");
  for (std::sregex_iterator match(source.begin(), source.end(), bound), end; match != end;
       ++match) {
    if (expression == "&" + match->str(2)) return match->str(1);
  }
  return "1024";
}

std::string entryTable(const Program& program) {
  std::string text = "\nextern \"C\" __attribute__((visibility(\"default\")))\n";
  text += "const stand_in::Entry __stand_in_entries[] = {\n#line 1 \"__nv_name_map\"\n";
  for (const std::string& name : program.expressions) {
    text += "__stand_in::entry<(" + name + ")>(" + name + ", ";
    text += launchBoundOf(name, program.source) + "),\n";
  }
  return text + "{}};\n";
}

std::string inNvrtcWords(const std::string& log, const Program& program) {
  static const std::regex error(R"((.*):(\d+):\d+: (?:fatal )?error: (.*))");
  static const std::regex missing("'?(.*?)(?:: No such file or directory|' file not found)");
  std::istringstream lines(log);
  std::string result;
  for (std::string line; std::getline(lines, line);) {
    std::smatch match;
    if (!std::regex_match(line, match, error)) continue;
    result += match.str(1) + "(" + match.str(2) + "): error: ";
    result += std::regex_replace(match.str(3), missing, "cannot open source file \"$1\"") + "\n";
    const size_t index = std::stoul(match.str(2)) - 1;
    if (match.str(1) == "__nv_name_map" && index < program.expressions.size()) {
      result += "  #pragma nv_mangled_name " + program.expressions[index] + "\n";
    }
  }
  return result.empty() ? log : result;
}

}  // namespace

std::string buildForHost(Program& program, const std::vector<std::string>& hostOptions) {
  const TemporaryFolder folder;
  fs::create_directory(folder / "include");
  for (const auto& [header, text] : program.headers) {
    // One with a path is a copy of a file that this compiler can read for itself.
    if (header.find('/') == std::string::npos) std::ofstream(folder / "include" / header) << text;
  }
  std::ofstream(folder / "program.cc") << "#line 1 \"" << program.name << "\"\n"
                                       << withSharedMemory(program.source) << entryTable(program);

  // clang-format off
  std::vector<std::string> command = {
      "/usr/bin/env", "c++", "-O1", "-w", "-pipe", "-shared", "-fPIC", "-fvisibility=hidden",
      "-fno-exceptions", "-fno-rtti", "-fno-strict-aliasing", "-fno-threadsafe-statics",
      "-nostdinc", "-nostdlib", "-D__CUDACC__", "-D__CUDACC_RTC__", "-I", folder / "include",
      "-include", builtInsHeader(), "-o", folder / "library"};
  // clang-format on
  command.insert(command.end(), hostOptions.begin(), hostOptions.end());
  command.insert(command.end(),
                 {folder / "program.cc", "-Wl,-z,defs,-z,noseparate-code", "-lm", "-lc", "-lgcc"});

  if (runProgram(command, folder / "log") == 0) return readFile(folder / "library");
  program.log = inNvrtcWords(readFile(folder / "log"), program);
  return {};
}

}  // namespace stand_in
