// Survives the signals that bad code raises, on the threads that ask to. Every other signal goes to
// the handler that was there before, such as the one with which Node traps WebAssembly.
#pragma once

#include <cstdint>

namespace offload::platform {

struct Trap {
  enum class Kind : uint8_t { None, Left, BadAddress, StackOverflow, Arithmetic, BadInstruction };
  Kind kind = Kind::None;
  uintptr_t address = 0;  // of a BadAddress; 0 also where the processor does not tell
};

// Calls body(argument) and tells how that ended. When it is cut short, no destructor runs. An
// integer division by zero does not cut it short, but yields all ones.
Trap runTrapping(void (*body)(void*), void* argument);

// Ends the runTrapping call of this thread with Kind::Left, from whatever stack.
[[noreturn]] void leaveTrapping();

}  // namespace offload::platform
