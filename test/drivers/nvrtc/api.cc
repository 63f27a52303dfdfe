// NVRTC's functions.
#include "rtc/api.h"

#include <algorithm>
#include <cstring>
#include <regex>
#include <stdexcept>
#include <type_traits>

#include "nvrtc/program.h"

namespace stand_in {
namespace {

using offload::rtc::kSuccess;
using offload::rtc::Result;
constexpr Result kInvalidOption = 5;
constexpr Result kCompilation = 6;
constexpr Result kNameNotValid = 10;

struct Options {
  std::vector<std::string> forHost;
  unsigned sm = 75;
  bool isVirtual = false;
  bool isDebug = false;
};

// Throws std::invalid_argument with the text for the log.
Options readOptions(int count, const char* const* list) {
  static const std::regex architecture(
      "(?:-arch|--gpu-architecture)=(sm|compute)_(75|8[0679]|90|10[03]|12[01])[af]?");
  static const std::pair<std::regex, const char*> translations[] = {
      {std::regex("(?:--define-macro=|-D)(.+)"), "-D$1"},
      {std::regex("(?:--undefine-macro=|-U)(.+)"), "-U$1"},
      {std::regex("(?:--include-path=|-I)(.+)"), "-I$1"},
      {std::regex("--pre-include=(.+)"), "-include$1"},
      {std::regex("--?std=(.+)"), "-std=$1"},
      {std::regex("-G"), "-gdwarf-4"},
      {std::regex("-default-device|-lineinfo|-w|--?use_fast_math|--?(?:fmad|ftz|maxrregcount)=.+"),
       "-w"}};
  Options options;
  for (const std::string option : std::vector<const char*>(list, list + count)) {
    std::smatch match;
    if (std::regex_match(option, match, architecture)) {
      options.isVirtual = match.str(1) == "compute";
      options.sm = std::stoul(match.str(2));
      continue;
    }
    if (option.find("-arch") != std::string::npos && option.find('/') == std::string::npos) {
      throw std::invalid_argument("invalid value for --gpu-architecture (-arch)");
    }
    const auto* known =
        std::find_if(std::begin(translations), std::end(translations),
                     [&](const auto& each) { return std::regex_match(option, match, each.first); });
    if (known == std::end(translations)) {
      throw std::invalid_argument("unrecognized option " + option + " found");
    }
    options.isDebug |= option == "-G";
    options.forHost.push_back(match.format(known->second));
  }
  options.forHost.push_back("-D__CUDA_ARCH__=" + std::to_string(options.sm * 10));
  return options;
}

Result compile(Program& program, const Options& options) {
  const std::string bytes = buildForHost(program, options.forHost);
  if (bytes.empty()) return kCompilation;
  const HostLibrary library(bytes);
  for (size_t index = 0; index < program.expressions.size(); index++) {
    for (const auto& symbol : library.symbols()) {
      if (!symbol.isKernel || symbol.address != library.entries()[index].address) continue;
      program.loweredNames[program.expressions[index]] = symbol.name;
    }
  }
  program.ptx = wrapAsPtx(bytes, library, options.sm, options.isDebug);
  if (!options.isVirtual) program.cubin = wrapAsCubin(bytes, library, options.sm);
  return kSuccess;
}

Result measure(size_t bytes, size_t* result) {
  *result = bytes;
  return kSuccess;
}

Result copyOut(const std::string& bytes, char* target) {
  bytes.copy(target, bytes.size());
  return kSuccess;
}

}  // namespace

STAND_IN_EXPORT const char* nvrtcGetErrorString(Result result) {
  return result == kSuccess ? "NVRTC_SUCCESS" : "NVRTC_ERROR";
}

STAND_IN_EXPORT Result nvrtcVersion(int* major, int* minor) {
  *major = 12;
  *minor = 8;
  return kSuccess;
}

STAND_IN_EXPORT Result nvrtcCreateProgram(Program** program, const char* source, const char* name,
                                          int count, const char* const* texts,
                                          const char* const* names) {
  *program = new Program();
  (*program)->source = source;
  (*program)->name = name;
  for (int index = 0; index < count; index++) (*program)->headers[names[index]] = texts[index];
  return kSuccess;
}

STAND_IN_EXPORT Result nvrtcDestroyProgram(Program** program) {
  delete *program;
  *program = nullptr;
  return kSuccess;
}

STAND_IN_EXPORT Result nvrtcAddNameExpression(Program* program, const char* expression) {
  program->expressions.emplace_back(expression);
  return kSuccess;
}

STAND_IN_EXPORT Result nvrtcCompileProgram(Program* program, int count,
                                           const char* const* options) {
  try {
    const Result result = compile(*program, readOptions(count, options));
    if (result == kSuccess) crossCheck(*program, count, options);
    return result;
  } catch (const std::invalid_argument& error) {
    program->log = std::string("nvrtc: error: ") + error.what() + "\n";
    return kInvalidOption;
  } catch (const std::exception& error) {
    program->log = error.what();
    return kCompilation;
  }
}

STAND_IN_EXPORT Result nvrtcGetProgramLogSize(Program* program, size_t* bytes) {
  return measure(program->log.size() + 1, bytes);
}

STAND_IN_EXPORT Result nvrtcGetProgramLog(Program* program, char* log) {
  return copyOut(program->log + '\0', log);
}

STAND_IN_EXPORT Result nvrtcGetCUBINSize(Program* program, size_t* bytes) {
  return measure(program->cubin.size(), bytes);
}

STAND_IN_EXPORT Result nvrtcGetCUBIN(Program* program, char* cubin) {
  return copyOut(program->cubin, cubin);
}

STAND_IN_EXPORT Result nvrtcGetPTXSize(Program* program, size_t* bytes) {
  return measure(program->ptx.size(), bytes);
}

STAND_IN_EXPORT Result nvrtcGetPTX(Program* program, char* ptx) {
  return copyOut(program->ptx, ptx);
}

STAND_IN_EXPORT Result nvrtcGetLoweredName(Program* program, const char* expression,
                                           const char** lowered) {
  const auto found = program->loweredNames.find(expression);
  if (found == program->loweredNames.end()) return kNameNotValid;
  *lowered = found->second.c_str();
  return kSuccess;
}

#define STAND_IN_CHECK(type, name, ...) \
  static_assert(std::is_same_v<decltype(&nvrtc##name), decltype(offload::rtc::Api::name)>);
using offload::rtc::ProgramHandle;
OFFLOAD_RTC_FUNCTIONS(STAND_IN_CHECK)
OFFLOAD_NVRTC_IMAGES(STAND_IN_CHECK)

}  // namespace stand_in
