/* Messages whose peer or size the recorder must work out. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scenario.h"

static int data[1024];

static void shared_handles(void) {
  MPI_Request requests[100];
  for (int i = 0; i < 100; ++i) {
    if (rank == 0) MPI_Isend(data, 1, MPI_INT, 1, i % 7, WORLD, &requests[i]);
    if (rank == 1) MPI_Irecv(data + i, 1, MPI_INT, 0, i % 7, WORLD, &requests[i]);
  }
  MPI_Waitall(100, requests, MPI_STATUSES_IGNORE);
}

static void long_waitall(void) {
  enum { kCount = 20000 };
  static MPI_Request requests[kCount];
  static int values[kCount];
  for (int turn = 0; turn < 2; ++turn) {
    for (int i = 0; i < kCount; ++i) {
      if (rank == 0) MPI_Isend(values + i, 1, MPI_INT, 1, 0, WORLD, &requests[i]);
      if (rank == 1) MPI_Irecv(values + i, 1, MPI_INT, 0, 0, WORLD, &requests[i]);
    }
    MPI_Waitall(kCount, requests, MPI_STATUSES_IGNORE);
  }
}

static void persistent(void) {
  MPI_Request requests[2];
  MPI_Recv_init(data, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[0]);
  MPI_Send_init(data + 10, 5, MPI_INT, 1 - rank, 3, WORLD, &requests[1]);
  MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); /* not started: nothing ends */
  for (int turn = 0; turn < 3; ++turn) {
    if (turn == 0) MPI_Start(&requests[0]);
    if (turn == 0) MPI_Start(&requests[1]);
    if (turn != 0) MPI_Startall(2, requests);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
  }
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void matched_probes(void) {
  MPI_Message message;
  MPI_Request request;
  if (rank == 0) MPI_Send(data, 3, MPI_INT, 1, 1, WORLD);
  if (rank == 0) MPI_Send(data, 4, MPI_INT, 1, 2, WORLD);
  if (rank == 0) return;
  MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(data, 10, MPI_INT, &message, MPI_STATUS_IGNORE);
  for (int found = 0; !found;) MPI_Improbe(0, 2, WORLD, &found, &message, MPI_STATUS_IGNORE);
  MPI_Imrecv(data, 10, MPI_INT, &message, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, MPI_STATUS_IGNORE);
  MPI_Mrecv(data, 10, MPI_INT, &message, MPI_STATUS_IGNORE);
}

static void any_source(void) {
  if (rank != 0) MPI_Send(data, rank, MPI_INT, 0, rank, WORLD);
  for (int i = 1; rank == 0 && i < ranks; ++i) {
    MPI_Recv(data, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE);
  }
}

static void cancelled_and_freed(void) {
  MPI_Request request;
  MPI_Irecv(data, 1, MPI_INT, 1 - rank, 99, WORLD, &request);
  MPI_Cancel(&request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Send(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
  MPI_Recv(data, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Isend(data, 2, MPI_INT, 1, 0, WORLD, &request);
  if (rank == 0) MPI_Request_free(&request);
  if (rank == 1) MPI_Recv(data, 2, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(data, 1, MPI_INT, 0, 4, WORLD);
  if (rank == 1) return;
  MPI_Irecv(data + 8, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &request);
  for (int done = 0; !done;) MPI_Request_get_status(request, &done, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
}

/* Member 0 sends `count` integers to member 1, which frees the communicator before it waits. */
static void send_within(MPI_Comm comm, int count) {
  int member = 0;
  MPI_Request request = MPI_REQUEST_NULL;
  MPI_Comm_rank(comm, &member);
  if (member == 0) MPI_Send(data, count, MPI_INT, 1, 0, comm);
  if (member == 1) MPI_Irecv(data, count, MPI_INT, MPI_ANY_SOURCE, 0, comm, &request);
  MPI_Comm_free(&comm);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void communicators(void) {
  MPI_Comm halves, copy, between, merged;
  MPI_Request request;
  MPI_Comm_split(WORLD, rank % 2, -rank, &halves); /* 2, 0 and 3, 1 */
  MPI_Comm_idup(halves, &copy, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  send_within(copy, 1);

  MPI_Intercomm_create(halves, 0, WORLD, rank % 2 == 0 ? 3 : 2, 7, &between);
  if (rank == 0) MPI_Send(data, 2, MPI_INT, 0, 0, between);
  if (rank == 3) MPI_Recv(data, 2, MPI_INT, MPI_ANY_SOURCE, 0, between, MPI_STATUS_IGNORE);
  MPI_Bcast(data, 5, MPI_INT, rank == 0 ? MPI_ROOT : rank == 2 ? MPI_PROC_NULL : 1, between);
  MPI_Intercomm_merge(between, rank % 2 == 0, &merged); /* 3, 1, 2, 0 */
  send_within(merged, 4);

  MPI_Group everyone, pair;
  MPI_Comm_group(WORLD, &everyone);
  MPI_Group_incl(everyone, 2, (int[]){1, 2}, &pair);
  if (rank == 1 || rank == 2) MPI_Comm_create_group(WORLD, pair, 0, &copy);
  if (rank == 1 || rank == 2) send_within(copy, 8);
  MPI_Comm_dup(WORLD, &copy);
  send_within(copy, 16);
  if (rank == 3) {
    MPI_Sendrecv_replace(data, 32, MPI_INT, 0, 0, 0, 0, MPI_COMM_SELF, MPI_STATUS_IGNORE);
  }
}

static void derived_types(void) {
  for (int blocks = 2; blocks <= 3; ++blocks) { /* the second type reuses the first one's handle */
    MPI_Datatype strided;
    MPI_Type_vector(blocks, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    if (rank == 0) MPI_Send(data, 2, strided, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(data, 100, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Type_free(&strided);
  }
}

static void huge_message(void) {
  /* One 4 MiB block, mapped again and again, stands in for 2.5 GiB of memory. */
  enum { kBlock = 4 << 20, kBlocks = 640 };
  FILE* backing = tmpfile();
  fseek(backing, kBlock, SEEK_SET);
  fputs("end", backing);
  fflush(backing);
  char* buffer = mmap(NULL, (size_t)kBlock * kBlocks, 0, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  for (size_t i = 0; i < kBlocks; ++i) {
    mmap(buffer + i * kBlock, kBlock, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED,
         fileno(backing), 0);
  }
  const int count = kBlock / sizeof(double) * kBlocks;
  if (rank == 0) MPI_Send(buffer, count, MPI_DOUBLE, 1, 0, WORLD);
  if (rank == 1) MPI_Recv(buffer, count, MPI_DOUBLE, 0, 0, WORLD, MPI_STATUS_IGNORE);
}

static void* exchange_many(void* thread) {
  enum { kBatch = 100, kBatches = 100 };
  const int tag = (int)(size_t)thread;
  for (int batch = 0; batch < kBatches; ++batch) {
    MPI_Request requests[2 * kBatch];
    int received[kBatch], indices[2 * kBatch];
    for (int i = 0; i < kBatch; ++i) {
      MPI_Irecv(&received[i], 1, MPI_INT, 1 - rank, tag, WORLD, &requests[2 * i]);
      MPI_Isend(data, 1, MPI_INT, 1 - rank, tag, WORLD, &requests[2 * i + 1]);
    }
    for (int left = 2 * kBatch, done = 0; left > 0; left -= done) {
      MPI_Testsome(2 * kBatch, requests, &done, indices, MPI_STATUSES_IGNORE);
      if (done == 0) sched_yield();
    }
  }
  return NULL;
}

/* Each thread completes the receives that others posted, so handles change hands all the time. */
static void* trade_requests(void* thread) {
  static _Atomic(MPI_Request*) offered;
  const int tag = (int)(size_t)thread;
  for (int turn = 0; turn < 5000; ++turn) {
    MPI_Request* own = malloc(sizeof *own);
    MPI_Irecv(data + 8 * tag, tag + 1, MPI_INT, 0, tag, WORLD, own);
    MPI_Send(data + 512, tag + 1, MPI_INT, 0, tag, WORLD);
    MPI_Request* other = __atomic_exchange_n((MPI_Request**)&offered, own, __ATOMIC_ACQ_REL);
    if (other != NULL) MPI_Wait(other, MPI_STATUS_IGNORE);
    free(other);
  }
  MPI_Request* last = __atomic_exchange_n((MPI_Request**)&offered, NULL, __ATOMIC_ACQ_REL);
  if (last != NULL) MPI_Wait(last, MPI_STATUS_IGNORE);
  return NULL;
}

static void* free_soon(void* comm) {
  usleep(500000);
  MPI_Comm_free(comm);
  MPI_Send(data, 0, MPI_INT, 1, 0, WORLD);
  return NULL;
}
/* Rank 0's communicator is freed while a receive on it is still waiting. */
static void threads_freeing(void) {
  MPI_Comm reversed;
  pthread_t other;
  MPI_Comm_split(WORLD, 0, -rank, &reversed);
  MPI_Comm copy = reversed;
  if (rank == 0) pthread_create(&other, NULL, free_soon, &copy);
  if (rank == 1) MPI_Recv(data, 0, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  if (rank == 1) MPI_Send(data, 1, MPI_INT, 1, 0, reversed);
  if (rank == 0) MPI_Recv(data, 1, MPI_INT, MPI_ANY_SOURCE, 0, reversed, MPI_STATUS_IGNORE);
  if (rank == 0) pthread_join(other, NULL);
}

static void in_threads(void* (*work)(void*)) {
  pthread_t workers[8];
  for (size_t i = 0; i < 8; ++i) pthread_create(&workers[i], NULL, work, (void*)i);
  for (size_t i = 0; i < 8; ++i) pthread_join(workers[i], NULL);
}
static void threads(void) {
  in_threads(exchange_many);
}
static void threads_trading(void) {
  in_threads(trade_requests);
}

int main(int argc, char** argv) {
  const Scenario all[] = {
      SCENARIO(shared_handles), SCENARIO(long_waitall),    SCENARIO(persistent),
      SCENARIO(matched_probes), SCENARIO(any_source),      SCENARIO(cancelled_and_freed),
      SCENARIO(communicators),  SCENARIO(derived_types),   SCENARIO(huge_message),
      SCENARIO(threads),        SCENARIO(threads_freeing), SCENARIO(threads_trading)};
  const int threaded = strncmp(argv[1], "threads", 7) == 0;
  return run_scenario(argc, argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, all);
}
