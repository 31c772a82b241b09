// Named regions, pauses and instrumented functions.
#include <parallax.h>

#include <cfenv>
#include <csetjmp>
#include <cstdio>
#include <ctime>
#include <string_view>

namespace {

volatile long total;
std::jmp_buf escape;

void rest(long microseconds) {
  const timespec time{0, 1000 * microseconds};
  nanosleep(&time, nullptr);
}

void tiny(long step) {
  total = total + step;
}

void large() {
  for (long step = 0; step < 1000; ++step) tiny(step);
  rest(100);
}

long descend(long depth) {
  return depth == 0 ? 0 : 1 + descend(depth - 1);
}

void fall(int depth) {
  if (depth == 0) throw depth;
  fall(depth - 1);
}

void jump() {
  std::longjmp(escape, 1);  // NOLINT(modernize-avoid-setjmp-longjmp)
}

void catch_both() {
  try {
    fall(3);
  } catch (int) {
    if (setjmp(escape) == 0) jump();  // NOLINT(modernize-avoid-setjmp-longjmp)
  }
}

void name_regions() {
  for (int step = 0; step < 5; ++step) {
    const ParallaxRegion region("step");
    parallax_begin("=inner <b>");
    rest(2000);
    parallax_end("=inner <b>");
    parallax_value("residual", 1.0 / (1 + step));
  }
  feenableexcept(FE_OVERFLOW);
  parallax_value("huge", 1e200);
  parallax_end("never begun");
}

}  // namespace

int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  if (std::string_view(argv[argc - 1]) == "names") {
    name_regions();
    return 0;
  }
  catch_both();
  for (int turn = 0; turn < 500; ++turn) large();
  std::printf("%ld %ld\n", total, descend(1000));
}
