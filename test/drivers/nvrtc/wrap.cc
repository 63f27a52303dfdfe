#include <cstring>

#include "nvrtc/program.h"

namespace stand_in {
namespace {

template <class T>
std::string bytesOf(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string debugInformation(const std::string& bytes, const HostLibrary& library) {
  std::string text;
  for (const auto& symbol : library.symbols()) {
    if (!symbol.isKernel && !symbol.isVariable) text += "// .func " + symbol.name + "\n";
  }
  for (const std::string name : {".debug_abbrev", ".debug_info", ".debug_str"}) {
    text += ".section " + name + "\n{\n";
    for (const unsigned char byte : sectionOf(bytes.data(), name)) {
      text += ".b8 " + std::to_string(byte) + "\n";
    }
    text += "}\n";
  }
  return text;
}

}  // namespace

std::string wrapAsCubin(const std::string& bytes, const HostLibrary& library, unsigned sm) {
  enum Section : uint16_t { kNone, kCode, kVariables, kLibrary, kSymbols, kNames, kCount };
  constexpr unsigned char kEntryPoint = 0x10;
  std::string names(1, '\0');
  const auto addName = [&](const std::string& name) {
    names += name + '\0';
    return static_cast<uint32_t>(names.size() - name.size() - 1);
  };

  std::string symbols = bytesOf(Elf64_Sym{});
  for (const auto& symbol : library.symbols()) {
    if (symbol.isKernel) {
      symbols += bytesOf(Elf64_Sym{addName(symbol.name), STT_FUNC, kEntryPoint, kCode, 0, 0});
    } else if (symbol.isVariable) {
      symbols +=
          bytesOf(Elf64_Sym{addName(symbol.name), STT_OBJECT, 0, kVariables, 0, symbol.bytes});
    }
  }

  std::string body;
  std::string headers = bytesOf(Elf64_Shdr{});
  const auto addSection = [&](const char* name, uint32_t type, const std::string& contents) {
    Elf64_Shdr header{};
    header.sh_name = addName(name);
    header.sh_type = type;
    header.sh_offset = sizeof(Elf64_Ehdr) + body.size();
    header.sh_size = contents.size();
    header.sh_link = type == SHT_SYMTAB ? kNames : kNone;
    headers += bytesOf(header);
    body += contents;
    body.resize((body.size() + 7) / 8 * 8);
  };
  addSection(".text", SHT_PROGBITS, "");
  addSection(".nv.global", SHT_NOBITS, "");
  addSection(kLibrarySection, SHT_PROGBITS, bytes);
  addSection(".symtab", SHT_SYMTAB, symbols);
  addSection(".strtab", SHT_STRTAB, names);

  Elf64_Ehdr header{};
  std::memcpy(header.e_ident, ELFMAG "\2\1\1\x41\x08", 9);
  header.e_type = ET_EXEC;
  header.e_machine = kCudaMachine;
  header.e_flags = sm << 8;
  header.e_shoff = sizeof header + body.size();
  header.e_shentsize = sizeof(Elf64_Shdr);
  header.e_shnum = kCount;
  header.e_shstrndx = kNames;
  return bytesOf(header) + body + headers;
}

std::string wrapAsPtx(const std::string& bytes, const HostLibrary& library, unsigned sm,
                      bool isDebug) {
  std::string text = ".version 9.0\n.target sm_" + std::to_string(sm) + "\n.address_size 64\n";
  for (const auto& symbol : library.symbols()) {
    // No such instruction exists, so the CPU device refuses this PTX and does not run it as empty.
    if (symbol.isKernel) text += ".visible .entry " + symbol.name + "() { hostbuild; }\n";
    if (symbol.isVariable) {
      text += ".global .b8 " + symbol.name + "[" + std::to_string(symbol.bytes) + "];\n";
    }
  }
  if (isDebug) text += debugInformation(bytes, library);
  text += kLibraryComment;
  for (const unsigned char byte : bytes) {
    text += {"0123456789abcdef"[byte >> 4], "0123456789abcdef"[byte & 15]};
  }
  return text + '\n' + '\0';
}

}  // namespace stand_in
