#include "recorder/openmp/llvm_fork.h"

#include <dlfcn.h>

#include "recorder/core/redirect.h"

namespace parallax::recorder {

[[gnu::used]] __thread std::uintptr_t forked_body;

#if defined(__x86_64__)
extern "C" {
[[gnu::used, gnu::visibility("hidden")]] void* parallax_real_fork;
[[gnu::visibility("hidden")]] void parallax_fork();
}

// The function takes one argument for each shared variable, so only a jump can pass them all on.
asm(R"(
  .pushsection .text
  .globl parallax_fork
  .hidden parallax_fork
  .type parallax_fork, @function
parallax_fork:
  .cfi_startproc
  endbr64
  movq parallax_forked_body@gottpoff(%rip), %r11
  movq %rdx, %fs:(%r11)
  jmp *parallax_real_fork(%rip)
  .cfi_endproc
  .size parallax_fork, . - parallax_fork
  .popsection
)");

void hook_llvm_fork(void* runtime) {
  if (parallax_real_fork != nullptr) return;
  parallax_real_fork = ::dlsym(runtime, "__kmpc_fork_call");
  ::dlerror();
  Redirections redirections;
  add_redirection(redirections, parallax_real_fork, parallax_fork);
  if (!redirections.empty()) redirect(redirections);
}
#else
void hook_llvm_fork(void* /*runtime*/) {}
#endif

}  // namespace parallax::recorder
