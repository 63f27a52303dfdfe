#include "platform/process.h"

#include <algorithm>
#include <array>
#include <fstream>
#include <memory>

#include "platform/windows/api.h"
#include "platform/windows/files.h"

namespace offload::platform {
namespace {

namespace fs = std::filesystem;

// It takes the permissions of the user's temporary folder, which no other user may open.
class PrivateFolder {
 public:
  explicit PrivateFolder(const std::string& path) : path_(wide(path)) {
    const std::string what = "cannot make " + path;
    removeLeftovers(path_.parent_path());
    if (CreateDirectoryW(path_.c_str(), nullptr) == 0) throwSystemError(what);
  }
  ~PrivateFolder() {
    // A program that was just killed, or a virus scanner, may hold a file for a moment.
    constexpr int kAttempts = 10;
    std::error_code failure;
    for (int attempt = 0; attempt < kAttempts; attempt++) {
      fs::remove_all(path_, failure);
      if (!failure) return;
      Sleep(10);
    }
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;

  fs::path operator/(const std::string& name) const { return path_ / wide(name); }

  // Empty if there is no such file.
  template <class Bytes>
  Bytes read(const std::string& name) const {
    const fs::path path = *this / name;
    if (!fs::exists(path)) return {};
    std::ifstream file(path, std::ios::binary | std::ios::ate);
    Bytes bytes(file ? static_cast<size_t>(file.tellg()) : 0, {});
    file.seekg(0).read(reinterpret_cast<char*>(bytes.data()),
                       static_cast<std::streamsize>(bytes.size()));
    if (!file) throwSystemError("cannot read " + narrow(path));
    return bytes;
  }

 private:
  fs::path path_;
};

// A program gets its command as one line, which its C library splits again. Backslashes there are
// plain, unless a quotation mark follows them.
std::wstring commandLine(const std::vector<std::string>& command) {
  std::string line;
  for (const std::string& word : command) {
    line += line.empty() ? "\"" : " \"";
    size_t backslashes = 0;
    for (const char character : word) {
      if (character == '"') line.append(backslashes + 1, '\\');
      backslashes = character == '\\' ? backslashes + 1 : 0;
      line += character;
    }
    line.append(backslashes, '\\') += '"';
  }
  return wide(line);
}

std::wstring environmentBlock(const std::vector<std::string>& variables) {
  std::wstring block;
  for (const std::string& variable : variables) block.append(wide(variable)).push_back(0);
  return block + L'\0';
}

// Holds a program and all that it starts. The system kills them when this is destroyed, or when
// this process ends in any way.
class Job {
 public:
  Job() : handle_(CreateJobObjectW(nullptr, nullptr), "cannot make a job") {
    JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
    limits.BasicLimitInformation.LimitFlags =
        JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
    SetInformationJobObject(get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  }

  HANDLE get() const { return handle_.get(); }

 private:
  Handle handle_;
};

// The attributes of a new process. Each value must outlive this.
class Attributes {
 public:
  explicit Attributes(DWORD count) {
    SIZE_T bytes = 0;
    InitializeProcThreadAttributeList(nullptr, count, 0, &bytes);
    storage_.resize(bytes);
    InitializeProcThreadAttributeList(get(), count, 0, &bytes);
  }
  ~Attributes() { DeleteProcThreadAttributeList(get()); }
  Attributes(const Attributes&) = delete;
  Attributes& operator=(const Attributes&) = delete;

  LPPROC_THREAD_ATTRIBUTE_LIST get() {
    return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data());
  }

  template <class Value>
  void set(DWORD_PTR attribute, Value& value) {
    UpdateProcThreadAttribute(get(), 0, attribute, static_cast<void*>(&value), sizeof value,
                              nullptr, nullptr);
  }

 private:
  std::vector<std::byte> storage_;
};

Handle openForProgram(const fs::path& path, DWORD access, DWORD creation) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const DWORD sharing = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
  const std::string what = "cannot open " + narrow(path);
  return {CreateFileW(path.c_str(), access, sharing, &inherited, creation, 0, nullptr), what};
}

Handle spawn(const ProcessRequest& request, const fs::path& logPath, const Job& job) {
  const Handle input = openForProgram(L"NUL", GENERIC_READ, OPEN_EXISTING);
  const Handle log = openForProgram(logPath, GENERIC_WRITE, CREATE_NEW);
  // It must inherit no other handle, or it would keep the pipes of Node's other children open.
  std::array<HANDLE, 2> handles{input.get(), log.get()};
  HANDLE jobs = job.get();
  Attributes attributes(2);
  attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, handles);
  attributes.set(PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs);

  STARTUPINFOEXW start{};
  start.StartupInfo.cb = sizeof start;
  start.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  start.StartupInfo.hStdInput = input.get();
  start.StartupInfo.hStdOutput = start.StartupInfo.hStdError = log.get();
  start.lpAttributeList = attributes.get();
  // A group of its own keeps Ctrl-C from it, which this process may choose to survive.
  DWORD flags =
      EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT | CREATE_NEW_PROCESS_GROUP;
  // It would open a window, unless it can share this process's console.
  if (GetConsoleCP() == 0) flags |= CREATE_NO_WINDOW;

  const std::wstring program = wide(request.command[0]);
  std::wstring line = commandLine(request.command);
  std::wstring environment = environmentBlock(request.environment);
  const std::string what = "cannot start " + request.command[0];
  PROCESS_INFORMATION made{};
  if (CreateProcessW(program.c_str(), line.data(), nullptr, nullptr, TRUE, flags,
                     environment.data(), nullptr, &start.StartupInfo, &made) == 0) {
    throwSystemError(what);
  }
  CloseHandle(made.hThread);
  return {made.hProcess, what};
}

}  // namespace

void StopSwitch::kill(intptr_t group) { TerminateJobObject(reinterpret_cast<HANDLE>(group), 1); }

ProcessResult runProcess(const ProcessRequest& request, StopSwitch& stopSwitch) {
  const PrivateFolder folder(request.folder);
  for (const auto& [name, bytes] : request.inputs) {
    fs::create_directories((folder / name).parent_path());
    writeNewFile(folder / name, bytes);
  }
  const Job job;
  const Handle program = spawn(request, folder / ".log", job);
  stopSwitch.aimAt(reinterpret_cast<intptr_t>(job.get()));
  WaitForSingleObject(program.get(), INFINITE);

  ProcessResult result;
  result.wasStopped = stopSwitch.aimAt(0);
  DWORD code = 1;
  GetExitCodeProcess(program.get(), &code);
  result.exitCode = static_cast<int>(code);
  result.log = folder.read<std::string>(".log");
  if (code == 0) result.output = folder.read<std::vector<std::byte>>(request.output);
  return result;
}

}  // namespace offload::platform
