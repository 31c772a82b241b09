/* Things that a program does, or relies on, which a recorder could disturb. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "scenario.h"

static int data[4];

static void talk_to_self(int times) {
  for (int i = 0; i < times; ++i) {
    MPI_Sendrecv(data, 1, MPI_INT, rank, 0, data + 1, 1, MPI_INT, rank, 0, WORLD,
                 MPI_STATUS_IGNORE);
  }
}

static void show(int error) {
  int error_class = 0;
  MPI_Error_class(error, &error_class);
  if (rank == 1) printf("%d\n", error_class);
}

static void errors(void) {
  MPI_Comm comm;
  MPI_Request request;
  MPI_Comm_dup(WORLD, &comm); /* errors on MPI_COMM_WORLD stay fatal */
  MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
  show(MPI_Send(data, 1, MPI_INT, 99, 0, comm));
  show(MPI_Send(data, 1, MPI_DATATYPE_NULL, 0, 0, comm));
  show(MPI_Isend(data, -1, MPI_INT, 0, 0, comm, &request));
  show(MPI_Bcast(data, 1, MPI_INT, 99, comm));
  if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 0, comm);
  if (rank == 1) show(MPI_Recv(data, 1, MPI_INT, 0, 0, comm, MPI_STATUS_IGNORE));
  MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
  if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 0, comm);
  if (rank == 1) MPI_Irecv(data, 1, MPI_INT, 0, 0, comm, &request);
  if (rank == 1) show(MPI_Waitall(1, &request, MPI_STATUSES_IGNORE));
  show(MPI_Barrier(MPI_COMM_NULL));
  show(MPI_Waitall(1, NULL, MPI_STATUSES_IGNORE));
  MPI_Finalize();
  exit(rank == 1 ? 7 : 0);
}

static void errno_kept(void) {
  int changed = 0;
  for (int i = 0; i < 50000; ++i) { /* the buffer is written several times */
    errno = EDOM;
    MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    changed += errno != EDOM;
  }
  printf("%d\n", changed);
}

static jmp_buf escape;
static void jump_out(MPI_Comm* comm, int* error, ...) {
  longjmp(escape, 1);
}
__attribute__((noinline)) static void fail_in_a_helper(void) {
  MPI_Send(data, 1, MPI_INT, 99, 0, WORLD);
  abort();
}
/* Its unused array leaves the abandoned call's frame as it was. */
__attribute__((noinline)) static void go_on_deeper(void) {
  char unused[4096];
  talk_to_self(10);
  __asm__ volatile("" : : "r"(unused) : "memory");
}
static void handler_jumps(void) {
  MPI_Errhandler handler;
  MPI_Comm_create_errhandler(jump_out, &handler);
  MPI_Comm_set_errhandler(WORLD, handler);
  if (setjmp(escape) == 0) fail_in_a_helper();
  go_on_deeper();
}

/* As mpi4py does, to use MPI 4 where it is there. */
int MPI_Barrier_init(MPI_Comm, MPI_Info, MPI_Request*) __attribute__((weak));
static void asks_for_functions(void) {
  int (*barrier)(MPI_Comm) = dlsym(RTLD_DEFAULT, "MPI_Barrier");
  barrier(WORLD);
  printf("%d %d\n", MPI_Barrier_init != NULL, dlsym(RTLD_DEFAULT, "MPI_Bcast_c") != NULL);
}

static void children(void) {
  talk_to_self(10);
  int status = system("exit 3");
  pclose(popen("true", "r"));
  if (fork() == 0) exit(0);
  wait(NULL);
  talk_to_self(10);
  if (rank == 0) printf("%d\n", WEXITSTATUS(status));
}

/* Puts a file of its own in place of each descriptor that points into the run. */
static void takes_descriptors(void) {
  const int own = open("own", O_WRONLY | O_CREAT, 0666);
  for (int descriptor = 3; descriptor < 256; ++descriptor) {
    char link[64], target[4096] = "";
    sprintf(link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, target, sizeof target - 1) > 0 && strstr(target, ".plx"))
      dup2(own, descriptor);
  }
  talk_to_self(50000);
}

static void busy(void) {
  talk_to_self(1000000);
}

/* No rank writes before all have reserved their buffers. */
static void busy_together(void) {
  MPI_Barrier(MPI_COMM_WORLD);
  busy();
}

static void exit_now(int signal) {
  exit(6);
}
/* A watch on the run's folder raises the signal just as the recorder writes there. */
static void exits_in_a_handler(void) {
  talk_to_self(1);
  signal(SIGIO, exit_now);
  const int folder = open("run", O_RDONLY);
  fcntl(folder, F_SETOWN_EX, &(struct f_owner_ex){F_OWNER_TID, gettid()});
  if (fcntl(folder, F_NOTIFY, DN_MODIFY) != 0) ualarm(20000, 0);
  signal(SIGALRM, exit_now);
  for (;;) talk_to_self(1);
}

static void file_size_limit(void) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000});
  busy();
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1, 1}); /* not even a function's name fits now */
  MPI_Barrier(WORLD);
}

static void paced(void) {
  for (int step = 0; step < 20; ++step) {
    talk_to_self(20000);
    usleep(50000);
  }
}

static void echoes(void) {
  for (int turn = 0; turn < 300; ++turn) {
    MPI_Sendrecv_replace(data, 1, MPI_INT, 1 - rank, 0, 1 - rank, 0, WORLD, MPI_STATUS_IGNORE);
    if (turn % 15 == 0) usleep(20000);
  }
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  MPI_Finalize();
  printf("%f\n", (double)now.tv_sec + (double)now.tv_nsec / 1e9);
  exit(0);
}

static void spawns(void) {
  MPI_Comm other;
  char self[4096] = "";
  MPI_Comm_get_parent(&other);
  const int is_child = other != MPI_COMM_NULL;
  if (!is_child && readlink("/proc/self/exe", self, sizeof self - 1) > 0) {
    MPI_Comm_spawn(self, (char*[]){"spawns", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &other,
                   MPI_ERRCODES_IGNORE);
  }
  talk_to_self(is_child ? 3 : 5);
  MPI_Sendrecv_replace(data, 1, MPI_INT, 0, 0, 0, 0, other, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&other);
}

int main(int argc, char** argv) {
  const Scenario all[] = {SCENARIO(errors),
                          SCENARIO(errno_kept),
                          SCENARIO(handler_jumps),
                          SCENARIO(children),
                          SCENARIO(takes_descriptors),
                          SCENARIO(busy),
                          SCENARIO(busy_together),
                          SCENARIO(asks_for_functions),
                          SCENARIO(exits_in_a_handler),
                          SCENARIO(file_size_limit),
                          SCENARIO(paced),
                          SCENARIO(echoes),
                          SCENARIO(spawns)};
  return run_scenario(argc, argv, MPI_THREAD_SINGLE, all);
}
