! The loops of call_loops.c, through the module that BINDING names.
program call_loops
  use BINDING
  implicit none
  integer :: turns, turn, rank, error
  logical :: flag
  double precision :: out = 0, in = 0, marks(4)
  character(20) :: argument
  REQUEST :: requests(2)

  call get_command_argument(1, argument)
  read (argument, *) turns
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  marks(1) = MPI_Wtime()
  do turn = 1, turns
    call MPI_Iprobe(MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, flag, MPI_STATUS_IGNORE, error)
  end do
  marks(2) = MPI_Wtime()
  do turn = 1, turns
    call MPI_Sendrecv(out, 1, MPI_DOUBLE_PRECISION, rank, 0, in, 1, MPI_DOUBLE_PRECISION, rank, 0, &
                      MPI_COMM_WORLD, MPI_STATUS_IGNORE, error)
  end do
  marks(3) = MPI_Wtime()
  do turn = 1, turns
    call MPI_Irecv(in, 1, MPI_DOUBLE_PRECISION, rank, 0, MPI_COMM_WORLD, requests(1), error)
    call MPI_Isend(out, 1, MPI_DOUBLE_PRECISION, rank, 0, MPI_COMM_WORLD, requests(2), error)
    call MPI_Waitall(2, requests, MPI_STATUSES_IGNORE, error)
  end do
  marks(4) = MPI_Wtime()
  call MPI_Finalize(error)
  if (rank == 0) print *, 'figures', (marks(2:4) - marks(1:3)) * 1d9 / turns / [1, 1, 3]
end program
