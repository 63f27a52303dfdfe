#include "check/wording.h"

#include <string>

#include "cpu/faults.h"
#include "error.h"

namespace offload::check {
namespace {

using std::string;
using std::to_string;

string roleOf(Use use) {
  if (use == Use::Atomic) return "updated atomically";
  return isWrite(use) ? "written" : "read";
}

string verbOf(Use use) {
  if (use == Use::Atomic) return "updated";
  return isWrite(use) ? "wrote" : "read";
}

string nameOf(const Violation& violation) {
  const string name = violation.array ? violation.array->name : "";
  if (violation.space == Space::DynamicShared) return "dynamic shared memory";
  if (violation.space == Space::Shared)
    return name.empty() ? "shared memory" : "__shared__ " + name;
  if (violation.space == Space::Local) return name.empty() ? "a local array" : "the local " + name;
  return name.empty() ? "global memory" : name;
}

// Such as "byte 12 of __shared__ tile".
string byteOf(const Violation& violation) {
  const string name = nameOf(violation);
  if (!violation.array) return name + " at " + hexadecimal(violation.address);
  const auto offset = static_cast<int64_t>(violation.address - violation.array->start);
  return "byte " + to_string(offset) + " of " + name;
}

Finding describeRace(const Violation& race, bool isOneLine) {
  const Deed& first = *race.earlier;
  const Deed& second = race.deed;
  const bool isAcrossBlocks = first.block != second.block;
  const bool isInWarp = !isAcrossBlocks && first.thread / offload_abi::kWarpSize ==
                                               second.thread / offload_abi::kWarpSize;
  const string others = isAcrossBlocks ? "blocks" : isInWarp ? "lanes of a warp" : "warps";
  const string problem = "used " + byteOf(race) + " from two " + others + ", in no set order.";
  string fix = "Put __syncthreads() between the two.";
  if (isAcrossBlocks) {
    fix =
        "Give each block memory of its own, or split the kernel in two: __syncthreads() does not "
        "order blocks. A flag or a lock needs __threadfence() on both sides.";
  } else if (isInWarp) {
    fix = "Put __syncthreads() between the two, or __syncwarp() if only one warp is involved.";
  }
  // One line that both reads and writes is an update, such as `sum += x`.
  const bool isUpdate = isOneLine || (isWrite(first.use) && isWrite(second.use));
  if (isUpdate && !isStrong(first.use) && !isStrong(second.use)) {
    fix += " If many threads update one value, use an atomic.";
  }
  return {"race", "", problem, fix, {}};
}

Finding describeOverrun(const Violation& overrun) {
  const string verb = verbOf(overrun.deed.use);
  string problem = verb + " " + byteOf(overrun) + ", outside every array that it may use.";
  bool isBefore = false;
  if (overrun.array) {
    const auto& [name, start, end] = *overrun.array;
    isBefore = overrun.address < start;
    const string size = ", which has " + to_string(end - start) + " bytes";
    problem = verb + (isBefore ? " before the start of " : " past the end of ") + nameOf(overrun) +
              (isBefore ? "" : size) + ", at offset " +
              to_string(static_cast<int64_t>(overrun.address - start)) + ".";
  }
  string fix = "Check the index, or make the array larger.";
  if (isBefore) {
    fix = "Check that the index cannot be negative, as at the first element of a stencil.";
  } else if (overrun.space == Space::DynamicShared) {
    fix = "Check the index, or give the launch more sharedBytes: they count bytes, not elements.";
  } else if (overrun.space == Space::Global) {
    fix =
        "Compare each index with the length: threads round up to whole blocks, and the extra ones "
        "run.";
  }
  return {"overrun", "", problem, fix, {}};
}

Finding describeUnwritten(const Violation& read) {
  const char* fix = read.space == Space::Global
                        ? "Write it first, or allocate it without zero: false."
                        : "Write it first: a block's shared memory starts with any contents.";
  const string problem =
      verbOf(read.deed.use) + " " + byteOf(read) + ", which nothing had written.";
  return {"uninitialized read", "", problem, fix, {}};
}

// The problem still lacks the kernel's name.
Finding describeKind(const Violation& violation, const Subject& subject) {
  const string access = verbOf(violation.deed.use) + " " + byteOf(violation);
  switch (violation.kind) {
    case Violation::Kind::Race:
      return describeRace(violation, subject.placeOf(violation.deed.site) ==
                                         subject.placeOf(violation.earlier->site));
    case Violation::Kind::Overrun:
      return describeOverrun(violation);
    case Violation::Kind::Unwritten:
      return describeUnwritten(violation);
    case Violation::Kind::Freed:
      return {"use after free",
              "",
              access + ", which had been freed.",
              "Keep the array allocated or mapped for as long as a kernel may use its address.",
              {}};
    case Violation::Kind::Misaligned:
      return {
          "misaligned access",
          "",
          access + " as a type that must be aligned to " + to_string(violation.alignment) +
              " bytes.",
          "Cast only a pointer that is aligned for the new type, or use the elements one by one.",
          {}};
    default:
      return {"divergent barrier",
              "",
              "has threads of one block that wait at different barriers.",
              "Move __syncthreads() out of the branch, or give the loop the same count in every "
              "thread.",
              {}};
  }
}

// An argument's label ends with its kernel, which the problem has named already.
Violation withShortName(Violation violation, const string& kernel) {
  if (!violation.array) return violation;
  string& name = violation.array->name;
  const size_t end = name.rfind(" of " + kernel);
  const bool isArgument = end != string::npos && name.substr(end) == " of " + kernel;
  if (isArgument) name = "argument " + name.substr(0, end);
  return violation;
}

}  // namespace

Finding describe(const Violation& violation, const Subject& subject) {
  Finding finding = describeKind(withShortName(violation, subject.kernel), subject);
  finding.problem = subject.kernel + " " + finding.problem;
  if (violation.array) finding.variable = violation.array->name;
  const auto addSide = [&](const Deed& deed) {
    const bool isBarrier = violation.kind == Violation::Kind::DivergentBarrier;
    finding.sides.push_back({isBarrier ? "reached" : roleOf(deed.use), subject.placeOf(deed.site),
                             cpu::placeOf(deed.block, subject.grid),
                             cpu::placeOf(deed.thread, subject.block)});
  };
  if (violation.earlier) addSide(*violation.earlier);
  addSide(violation.deed);
  return finding;
}

}  // namespace offload::check
