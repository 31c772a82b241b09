/* Names parts of a C or C++ program for Parallax. There is no library to link: each call goes to a
 * function of the C library that does nothing, unless `parallax record` has taken its place. */
#ifndef PARALLAX_H
#define PARALLAX_H

#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

/* These three are not for programs to use. Recorders of every version understand them. */
enum parallax_verb {
  PARALLAX_BEGIN = 1,
  PARALLAX_END,
  PARALLAX_VALUE,
  PARALLAX_PAUSE,
  PARALLAX_RESUME
};
struct parallax_request {
  const char* name;
  size_t length;
  double value;
};
void __cyg_profile_func_enter(void* request, void* verb);

#define PARALLAX_INLINE __attribute__((no_instrument_function, unused)) static __inline__

PARALLAX_INLINE void parallax_send(enum parallax_verb verb, const char* name, double value) {
  struct parallax_request request;
  request.name = name;
  request.length = strlen(name);
  request.value = value;
  __cyg_profile_func_enter(&request, (void*)(size_t)verb);
}

/* A region of the calling thread. Regions nest. */
PARALLAX_INLINE void parallax_begin(const char* name) {
  parallax_send(PARALLAX_BEGIN, name, 0);
}
PARALLAX_INLINE void parallax_end(const char* name) {
  parallax_send(PARALLAX_END, name, 0);
}

/* Notes a number, such as a residual, at the present time. */
PARALLAX_INLINE void parallax_value(const char* name, double value) {
  parallax_send(PARALLAX_VALUE, name, value);
}

/* Stop and restart the timeline of the whole process. Totals go on. */
PARALLAX_INLINE void parallax_pause(void) {
  parallax_send(PARALLAX_PAUSE, "", 0);
}
PARALLAX_INLINE void parallax_resume(void) {
  parallax_send(PARALLAX_RESUME, "", 0);
}

#undef PARALLAX_INLINE

#ifdef __cplusplus
}

/* A region that lasts until the end of the scope. The name must last as long. */
class ParallaxRegion {
 public:
  __attribute__((no_instrument_function)) explicit ParallaxRegion(const char* name) : name_(name) {
    parallax_begin(name_);
  }
  __attribute__((no_instrument_function)) ~ParallaxRegion() { parallax_end(name_); }
  ParallaxRegion(const ParallaxRegion&) = delete;
  ParallaxRegion& operator=(const ParallaxRegion&) = delete;

 private:
  const char* name_;
};
#endif

#endif
