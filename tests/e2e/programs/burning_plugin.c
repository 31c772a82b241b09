#include "burn.h"

KEPT void NAME(void) {
  burn(0.1);
  sink += 1;
}

void run(void) {
  NAME();
  sink += 1;
}
