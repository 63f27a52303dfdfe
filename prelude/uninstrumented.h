// In a module that has hooks.h, this header comes first, and hooks.h undoes it. It keeps the hooks
// out of the prelude's functions. In an unchecked module, that is because the compiler cannot
// inline an instrumented function into a kernel that is not instrumented.
#pragma once

#define inline OFFLOAD_UNINSTRUMENTED inline
