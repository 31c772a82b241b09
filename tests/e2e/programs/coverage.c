/* Each family of MPI calls, on two ranks. */
#include "scenario.h"

static int out[64], in[64];
static const int counts[2] = {1, 2}, offsets[2] = {0, 8};
static MPI_Request request;

#define AND_WAIT(call) (call, MPI_Wait(&request, MPI_STATUS_IGNORE))

static void send_modes(void) {
  static char buffer[4096];
  MPI_Request posted[8];
  int index = 0, flag = 0, size = 0;
  void* detached = NULL;
  MPI_Buffer_attach(buffer, sizeof buffer);
  for (int i = 0; i < 8; ++i) MPI_Irecv(in + i, 1, MPI_INT, 1 - rank, i, WORLD, &posted[i]);
  MPI_Barrier(WORLD);
  MPI_Send(out, 1, MPI_INT, 1 - rank, 0, WORLD);
  MPI_Ssend(out, 1, MPI_INT, 1 - rank, 1, WORLD);
  MPI_Bsend(out, 1, MPI_INT, 1 - rank, 2, WORLD);
  MPI_Rsend(out, 1, MPI_INT, 1 - rank, 3, WORLD);
  AND_WAIT(MPI_Isend(out, 1, MPI_INT, 1 - rank, 4, WORLD, &request));
  AND_WAIT(MPI_Issend(out, 1, MPI_INT, 1 - rank, 5, WORLD, &request));
  AND_WAIT(MPI_Ibsend(out, 1, MPI_INT, 1 - rank, 6, WORLD, &request));
  AND_WAIT(MPI_Irsend(out, 1, MPI_INT, 1 - rank, 7, WORLD, &request));
  MPI_Waitany(2, posted, &index, MPI_STATUS_IGNORE);
  MPI_Waitany(2, posted, &index, MPI_STATUS_IGNORE);
  MPI_Waitany(2, posted, &index, MPI_STATUS_IGNORE); /* none is left */
  MPI_Waitsome(1, posted + 2, &size, &index, MPI_STATUSES_IGNORE);
  for (flag = 0; !flag;) MPI_Request_get_status(posted[3], &flag, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Test(posted + 3, &flag, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Testany(1, posted + 4, &index, &flag, MPI_STATUS_IGNORE);
  for (flag = 0; !flag;) MPI_Testall(3, posted + 5, &flag, MPI_STATUSES_IGNORE);
  MPI_Bsend(out, 1, MPI_INT, 1 - rank, 8, WORLD);
  MPI_Probe(MPI_ANY_SOURCE, 8, WORLD, MPI_STATUS_IGNORE);
  MPI_Iprobe(MPI_ANY_SOURCE, 8, WORLD, &flag, MPI_STATUS_IGNORE);
  MPI_Recv(in, 1, MPI_INT, 1 - rank, 8, WORLD, MPI_STATUS_IGNORE);
  MPI_Buffer_detach(&detached, &size);
}

/* Arguments that MPI ignores on a rank are null there, as in real programs. */
static void collectives(void) {
  const MPI_Datatype none = MPI_DATATYPE_NULL, at_root = rank == 0 ? MPI_INT : none;
  const MPI_Datatype types[2] = {MPI_INT, MPI_INT};
  const int own[2] = {counts[rank], counts[rank]};
  const int* root_counts = rank == 0 ? counts : NULL;
  MPI_Bcast(out, 3, MPI_INT, 1, WORLD);
  MPI_Reduce(rank == 0 ? MPI_IN_PLACE : out, in, 3, MPI_INT, MPI_SUM, 0, WORLD);
  MPI_Allreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Scan(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  MPI_Gather(out, 3, MPI_INT, in, 3, at_root, 0, WORLD);
  MPI_Gatherv(rank == 0 ? MPI_IN_PLACE : out, 2, rank == 0 ? none : MPI_INT, in, root_counts,
              offsets, at_root, 0, WORLD);
  MPI_Scatter(out, 3, at_root, rank == 0 ? MPI_IN_PLACE : in, 3, rank == 0 ? none : MPI_INT, 0,
              WORLD);
  MPI_Scatterv(out, root_counts, offsets, at_root, in, counts[rank], MPI_INT, 0, WORLD);
  MPI_Allgather(MPI_IN_PLACE, 7, none, in, 3, MPI_INT, WORLD);
  MPI_Allgatherv(out, counts[rank], MPI_INT, in, counts, offsets, MPI_INT, WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 7, none, in, 3, MPI_INT, WORLD);
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in, own, offsets, MPI_INT, WORLD);
  MPI_Alltoallw(out, counts, offsets, types, in, own, offsets, types, WORLD);
  MPI_Reduce_scatter(out, in, counts, MPI_INT, MPI_SUM, WORLD);
  MPI_Reduce_scatter_block(out, in, 3, MPI_INT, MPI_SUM, WORLD);
  AND_WAIT(MPI_Ibarrier(WORLD, &request));
  AND_WAIT(MPI_Iallreduce(out, in, 3, MPI_INT, MPI_SUM, WORLD, &request));
  AND_WAIT(MPI_Igatherv(out, counts[rank], MPI_INT, in, root_counts, offsets, at_root, 0, WORLD,
                        &request));

  MPI_Comm line, one_way;
  MPI_Cart_create(WORLD, 1, &ranks, (int[]){0}, 0, &line);
  MPI_Neighbor_allgather(out, 3, MPI_INT, in, 3, MPI_INT, line);
  const int other = 1 - rank;
  MPI_Dist_graph_create_adjacent(WORLD, rank, &other, MPI_UNWEIGHTED, 1 - rank, &other,
                                 MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &one_way);
  AND_WAIT(MPI_Ineighbor_alltoall(out, 3, MPI_INT, in, 3, MPI_INT, one_way, &request));
}

static void one_sided(void) {
  MPI_Win window;
  int* memory = NULL;
  MPI_Win_allocate(256, sizeof(int), MPI_INFO_NULL, WORLD, &memory, &window);
  MPI_Win_fence(0, window);
  MPI_Put(out, 2, MPI_INT, 1 - rank, 0, 2, MPI_INT, window);
  MPI_Get(in, 3, MPI_INT, 1 - rank, 8, 3, MPI_INT, window);
  MPI_Accumulate(out, 4, MPI_INT, 1 - rank, 16, 4, MPI_INT, MPI_SUM, window);
  MPI_Win_fence(MPI_MODE_NOSUCCEED, window);
  MPI_Win_lock(MPI_LOCK_SHARED, 1 - rank, 0, window);
  AND_WAIT(MPI_Rput(out, 5, MPI_INT, 1 - rank, 0, 5, MPI_INT, window, &request));
  MPI_Fetch_and_op(out, in, MPI_INT, 1 - rank, 32, MPI_SUM, window);
  MPI_Get_accumulate(NULL, 0, MPI_INT, in + 1, 2, MPI_INT, 1 - rank, 40, 2, MPI_INT, MPI_NO_OP,
                     window);
  MPI_Win_flush(1 - rank, window);
  MPI_Win_unlock(1 - rank, window);
  MPI_Win_free(&window);
}

static void files(void) {
  MPI_File file;
  MPI_File_open(WORLD, "data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
  MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
  MPI_File_write_at_all(file, 8 * rank, out, 8, MPI_INT, MPI_STATUS_IGNORE);
  AND_WAIT(MPI_File_iwrite_at(file, 16 + rank, out, 1, MPI_INT, &request));
  MPI_File_sync(file);
  MPI_Barrier(WORLD);
  MPI_File_read(file, in, 4, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_read_all_begin(file, in, 2, MPI_INT);
  MPI_File_read_all_end(file, in, MPI_STATUS_IGNORE);
  MPI_File_read_at(file, 17, in, 50, MPI_INT, MPI_STATUS_IGNORE); /* the file ends sooner */
  MPI_File_close(&file);
}

static void mpi_4(void) {
#if MPI_VERSION >= 4
  if (rank == 0) MPI_Send_c(out, 3, MPI_INT, 1, 0, WORLD);
  if (rank == 1) MPI_Recv_c(in, 3, MPI_INT, 0, 0, WORLD, MPI_STATUS_IGNORE);
  MPI_Allgatherv_c(out, counts[rank], MPI_INT, in, (MPI_Count[]){1, 2}, (MPI_Aint[]){0, 8}, MPI_INT,
                   WORLD);
  AND_WAIT(
      MPI_Isendrecv(out, 4, MPI_INT, 1 - rank, 0, in, 4, MPI_INT, 1 - rank, 0, WORLD, &request));
  MPI_Allreduce_init(out, in, 3, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
  for (int turn = 0; turn < 2; ++turn) AND_WAIT(MPI_Start(&request));
  MPI_Request_free(&request);
  if (rank == 0) MPI_Psend_init(out, 2, 5, MPI_INT, 1, 1, WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Precv_init(in, 2, 5, MPI_INT, 0, 1, WORLD, MPI_INFO_NULL, &request);
  MPI_Start(&request);
  if (rank == 0) MPI_Pready_range(0, 1, request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Request_free(&request);
#endif
}

int main(int argc, char** argv) {
  const Scenario all[] = {SCENARIO(send_modes), SCENARIO(collectives), SCENARIO(one_sided),
                          SCENARIO(files), SCENARIO(mpi_4)};
  return run_scenario(argc, argv, MPI_THREAD_SINGLE, all);
}
