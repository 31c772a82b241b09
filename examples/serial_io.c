/* Rank 0 writes every rank's records, while the others wait. The cure lets each rank write its
   own. The files are made in the current folder, and deleted again. */
#include <stdio.h>

#include "example.h"

enum { kRecords = 5000, kSteps = 30 };

int main(int argc, char** argv) {
  start(&argc, &argv);
  char name[32];
  snprintf(name, sizeof name, "serial_io.%d.out", rank);
  const int mode = MPI_MODE_CREATE | MPI_MODE_EXCL | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
  MPI_File file;
  if (MPI_File_open(MPI_COMM_SELF, name, mode, MPI_INFO_NULL, &file) != MPI_SUCCESS) {
    fprintf(stderr, "cannot create %s\n", name);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  const int records = cured ? kRecords : rank == 0 ? kRecords * ranks : 0;
  for (int step = 0; step < kSteps; ++step) {
    compute(4);
    MPI_Barrier(MPI_COMM_WORLD);
    for (MPI_Offset record = 0; record < records; ++record) {
      MPI_File_write_at(file, 4 * record, &step, 1, MPI_INT, MPI_STATUS_IGNORE); /* reported */
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  MPI_File_close(&file);
  return MPI_Finalize();
}
