// In a checked module, the headers after this one may use a kernel's memory. Their functions are
// always inlined, so that each access has the user's line. hooks.h undoes this.
#pragma once

#undef inline
#define inline __attribute__((always_inline)) inline
