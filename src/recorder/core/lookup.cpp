#include "recorder/core/lookup.h"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstring>

namespace parallax::recorder {
namespace {

/// The name of the `index`th loaded object. dlopen must not be called while the loader iterates.
bool loaded_object(std::size_t index, std::array<char, PATH_MAX>& name) {
  std::pair search(index, &name);
  const auto visit = [](dl_phdr_info* object, std::size_t, void* data) {
    auto& [left, found] = *static_cast<decltype(search)*>(data);
    if (left-- != 0) return 0;
    std::strncpy(found->data(), object->dlpi_name, found->size() - 1);
    return 1;
  };
  return ::dl_iterate_phdr(visit, &search) != 0;
}

}  // namespace

std::string library_of(const void* address) {
  Dl_info info{};
  return ::dladdr(address, &info) != 0 && info.dli_fname != nullptr ? info.dli_fname : "";
}

std::string own_library() {
  return library_of(reinterpret_cast<const void*>(&loaded_object));
}

void* next_definition(const char* symbol) {
  if (void* found = ::dlsym(RTLD_NEXT, symbol)) return found;
  const std::string own = own_library();
  std::array<char, PATH_MAX> name{};
  for (std::size_t index = 1; loaded_object(index, name); ++index) {
    void* object = ::dlopen(name.data(), RTLD_LAZY | RTLD_NOLOAD);
    void* found = object == nullptr ? nullptr : ::dlsym(object, symbol);
    if (found != nullptr && library_of(found) != own) return found;
    if (object != nullptr) ::dlclose(object);
  }
  return nullptr;
}

}  // namespace parallax::recorder
