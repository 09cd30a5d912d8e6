// NVRTC, by way of the host's compiler. The build defines STANDIN_CXX, the command; STANDIN_HEADER,
// the path of device.h; and STANDIN_BUILD, a checksum that keeps cached kernels apart.
//
// If TENON_STANDIN_NVRTC names the real NVRTC, that must accept each source too, for the oldest
// architecture that can run it and for a recent one.
//
// A copy of the library that is named libnvrtc.so.12 poses as NVRTC 12.4, and libnvrtc.so.13 as 13.0.
#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include "standin.h"

struct _nvrtcProgram {
  std::string source, log, image;
};

namespace {

std::string read(const std::string& path) {
  std::stringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

int count_pointers(const std::string& source) {
  size_t begin = source.find("struct Params {"), end = source.find("};", begin);
  return begin == std::string::npos ? 0 : std::count(source.begin() + begin, source.begin() + end, '*');
}

nvrtcResult size_of(const std::string& text, size_t* size) {
  *size = text.size() + 1;
  return NVRTC_SUCCESS;
}

nvrtcResult copy(const std::string& text, char* out) {
  memcpy(out, text.c_str(), text.size() + 1);
  return NVRTC_SUCCESS;
}

#define REAL(function) reinterpret_cast<decltype(&function)>(dlsym(library, #function))

bool needs_tensor_cores(const std::string& source) { return source.find("mma.sync") != source.npos; }

// Returns the real compiler's complaints.
std::string second_opinion(const std::string& source, int count, const char* const* given) {
  const char* path = getenv("TENON_STANDIN_NVRTC");
  if (!path) return "";
  void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  if (!library) return dlerror();
  const char* oldest = needs_tensor_cores(source) ? "--gpu-architecture=sm_80" : "--gpu-architecture=sm_75";
  for (const char* architecture : {oldest, "--gpu-architecture=sm_90"}) {
    std::vector<const char*> options(given, given + count);
    for (const char*& option : options)
      if (strstr(option, "--gpu-architecture")) option = architecture;
    nvrtcProgram program;
    size_t size = 0;
    REAL(nvrtcCreateProgram)(&program, source.c_str(), "kernel.cu", 0, nullptr, nullptr);
    nvrtcResult result = REAL(nvrtcCompileProgram)(program, count, options.data());
    REAL(nvrtcGetProgramLogSize)(program, &size);
    std::string log(size, 0);
    REAL(nvrtcGetProgramLog)(program, log.data());
    REAL(nvrtcDestroyProgram)(&program);
    if (result != NVRTC_SUCCESS) return std::string("NVRTC ") + architecture + ": " + log;
  }
  return "";
}

// Returns the version that the library's name asks for, or 0.
int posed_version() {
  Dl_info self;
  dladdr(reinterpret_cast<void*>(&posed_version), &self);
  std::string name = std::filesystem::path(self.dli_fname).filename();
  return name == "libnvrtc.so.12" ? 12040 : name == "libnvrtc.so.13" ? 13000 : 0;
}

std::vector<int> architectures() {
  if (posed_version() == 12040) return {50, 60, 70, 75, 80, 86, 89, 90};
  return {75, 80, 86, 89, 90, 100, 120};
}

}  // namespace

nvrtcResult nvrtcVersion(int* major, int* minor) {
  *major = 12 + (getenv("TENON_STANDIN_NVRTC") != nullptr);  // A kernel that it has not seen is no hit.
  *minor = STANDIN_BUILD % 1000000;
  if (int posed = posed_version()) *major = posed / 1000, *minor = posed % 1000 / 10;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetNumSupportedArchs(int* count) { return *count = architectures().size(), NVRTC_SUCCESS; }
nvrtcResult nvrtcGetSupportedArchs(int* out) { return std::ranges::copy(architectures(), out), NVRTC_SUCCESS; }

const char* nvrtcGetErrorString(nvrtcResult) { return "the stand-in could not compile it"; }

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char*, int headers, const char* const*, const char* const*) {
  if (headers != 0) return NVRTC_ERROR_INVALID_INPUT;
  *program = new _nvrtcProgram{source, "", ""};
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* program) {
  delete *program;
  *program = nullptr;
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char* const* options) {
  Image image = {"standin", 0, 0, posed_version(), false};
  for (int i = 0; i < count; i++) {
    sscanf(options[i], "--gpu-architecture=sm_%ld", &image.architecture);
    image.ptx |= sscanf(options[i], "--gpu-architecture=compute_%ld", &image.architecture) == 1;
  }
  if (std::ranges::count(architectures(), image.architecture) == 0) return NVRTC_ERROR_INVALID_OPTION;
  program->log = second_opinion(program->source, count, options);
  if (image.architecture < 80 && needs_tensor_cores(program->source)) program->log = "the matrix instructions need sm_80";
  if (!program->log.empty()) return NVRTC_ERROR_COMPILATION;

  std::string folder = std::filesystem::temp_directory_path() / "standin-XXXXXX";
  if (!mkdtemp(folder.data())) return NVRTC_ERROR_INTERNAL_ERROR;
  const std::string& source = program->source;
  bool meets = source.find("__sync") != source.npos || source.find("__shfl") != source.npos;
  std::ofstream(folder + "/kernel.cpp") << source << "\nSTANDIN_EXPORT(NAME, " << count_pointers(source) << ", " << meets << ")\n";
  std::string command = "cd '" + folder + "' && " STANDIN_CXX " -include '" STANDIN_HEADER "' -std=c++17 -O1 -w -pipe -shared -fPIC"
                        " -fvisibility=hidden -fno-strict-aliasing -fno-exceptions -fno-builtin -ffp-contract=off -fsanitize=alignment"
                        " -nodefaultlibs kernel.cpp -o kernel.so -lm -lc -lgcc 2>log";
  int status = system(command.c_str());
  program->log = read(folder + "/log");
  std::string object = read(folder + "/kernel.so");
  std::filesystem::remove_all(folder);
  image.size = object.size();
  program->image = std::string(reinterpret_cast<char*>(&image), sizeof image) + object;
  return status == 0 ? NVRTC_SUCCESS : NVRTC_ERROR_COMPILATION;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t* size) { return size_of(program->log, size); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char* log) { return copy(program->log, log); }
nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t* size) { return size_of(program->image, size); }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* image) { return copy(program->image, image); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t* size) { return size_of(program->image, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char* image) { return copy(program->image, image); }
