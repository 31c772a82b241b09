// OMPT names a parallel region by the address that its fork returns to. That is wrong after a tail
// call, and has no line where the compiler has merged two forks. The region's body has neither
// flaw.
#pragma once

#include <cstdint>

namespace parallax::recorder {

/// The body of the region that the thread is starting in LLVM's runtime, or 0 if that is unknown.
extern __thread std::uintptr_t forked_body asm("parallax_forked_body")
    __attribute__((tls_model("initial-exec"), visibility("hidden")));

/// `runtime` is a handle for dlsym. Only the first runtime that has the function is hooked.
void hook_llvm_fork(void* runtime);

}  // namespace parallax::recorder
