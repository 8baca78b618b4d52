#include "proxy/store/postgres/libpq.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <string>

#include "transport/linux/system.hpp"

namespace mcpgate::store::postgres {

void* libpq_function(const char* name) {
  static void* const library = ::dlopen(transport::libpq_file, RTLD_NOW);
  void* const function = library != nullptr ? ::dlsym(library, name) : nullptr;
  if (function == nullptr)
    throw std::runtime_error(std::string("PostgreSQL needs ") + transport::libpq_file + ", of version 14 or later");
  return function;
}

}  // namespace mcpgate::store::postgres
