! The same calls as ring.c, through the binding that MPIF_H, MPI or MPI_F08 selects.
module halo
#if defined(MPI_F08)
  use mpi_f08
#elif defined(MPI)
  use mpi
#endif
  implicit none
#if defined(MPIF_H)
  include 'mpif.h'
#endif
contains
  subroutine pass_on(rank, ranks, total)
    integer, intent(in) :: rank, ranks
    integer, intent(inout) :: total
    integer, volatile :: got
    integer :: error
#if defined(MPI_F08)
    type(MPI_Request) :: requests(2)
#else
    integer :: requests(2)
#endif
    call MPI_Irecv(got, 1, MPI_INTEGER, mod(rank + ranks - 1, ranks), 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(rank, 1, MPI_INTEGER, mod(rank + 1, ranks), 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error) ! the wait
    total = total + got
  end subroutine
end module

program ring
  use halo
  implicit none
  integer :: rank, ranks, turn, total, got, all(64), error
  logical :: finalized
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks, error)
  total = 0
  do turn = 1, 10
    call pass_on(rank, ranks, total)
  end do
  call MPI_Sendrecv(total, 1, MPI_INTEGER, rank, 1, got, 1, MPI_INTEGER, rank, 1, MPI_COMM_WORLD, &
                    MPI_STATUS_IGNORE, error)
  call MPI_Allreduce(MPI_IN_PLACE, got, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, error) ! the sum
  all(rank + 1) = rank + 1
  call MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, 1, MPI_INTEGER, MPI_COMM_WORLD, error)
  call MPI_Finalize(error)
  call MPI_Finalized(finalized, error)
  if (rank == 0) print '(i0, 1x, i0, 1x, l1)', got, all(ranks), finalized
end program
