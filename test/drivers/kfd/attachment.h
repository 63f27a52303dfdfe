// A host build rides behind its code object, where ROCr and the backend ignore it. After the
// section headers come: this header, the kernel symbol for each of the library's entries (one to a
// line), and the library.
#pragma once

#include <elf.h>

#include <cstdint>

namespace stand_in::kfd {

// A spare byte of the ELF header, set if there is an attachment.
constexpr int kAttachedMark = EI_NIDENT - 1;

struct Attachment {
  uint64_t symbolBytes;
  uint64_t libraryBytes;
};

inline uint64_t attachmentOffset(const Elf64_Ehdr& header) {
  return header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
}

}  // namespace stand_in::kfd
