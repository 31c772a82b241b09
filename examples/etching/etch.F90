! Wet chemical etching. Acid diffuses from a bath through a slit in a mask, and eats into the solid
! below. With u, the time integral of its concentration, the moving boundary becomes an obstacle
! problem on a fixed grid: u_t - laplace(u) = source where u > 0, and u = 0 in what is still solid.
! Each implicit step is solved by projected SOR, in red-black order, with a strip for each rank.
!
! The first version has two faults: every rank allocates and updates the whole grid, and the sweep
! runs against the memory order. -DTUNED cures both, and gives the same field.
! The arguments are the number of steps, the grid's side, and a file for the final field.
module etching
  use mpi_f08
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), parameter :: dt = 2, omega = 1.3_dp, tolerance = 1e-2_dp
  real(dp), parameter :: resistance = 0.2_dp  ! the acid that it takes to dissolve a cell
  integer :: n, mask, rank, ranks
  integer :: first, last  ! this rank's strip: the depths j that it solves for
  integer :: low, high    ! the depths that it stores
  real(dp), allocatable :: u(:, :), rhs(:, :), source(:, :), weight(:, :)

contains

  ! 1 where acid can ever be, and 0 in the mask and the walls.
  pure integer function passable(i, j)
    integer, intent(in) :: i, j
    passable = merge(1, 0, i > 1 .and. i < n .and. j < n .and. &
                           (j /= mask .or. abs(2 * i - n - 1) < n / 4))
  end function

  subroutine set_up()
    integer :: i, j
    mask = n / 2
    first = 2 + rank * (n - 2) / ranks
    last = 1 + (rank + 1) * (n - 2) / ranks
#ifdef TUNED
    low = first - 1
    high = last + 1
#else
    low = 1
    high = n
#endif
    allocate (u(n, low:high), rhs(n, low:high), source(n, low:high), weight(n, low:high))
    u = 0
    do j = low, high
      do i = 1, n
        source(i, j) = merge(1.0_dp, -resistance, j <= mask)
        weight(i, j) = passable(i, j) / (1 + dt * (passable(i - 1, j) + passable(i + 1, j) + &
                                                   passable(i, j - 1) + passable(i, j + 1)))
      end do
    end do
  end subroutine

  ! Updates the points of one colour, and raises `change` to the largest step taken.
  subroutine relax(u, rhs, weight, colour, change)
    real(dp), intent(inout) :: u(n, low:high), change
    real(dp), intent(in) :: rhs(n, low:high), weight(n, low:high)
    integer, intent(in) :: colour
    real(dp) :: around, new
    integer :: i, j
#ifdef TUNED
    do j = first, last
      do i = 2 + mod(j + colour, 2), n - 1, 2
#else
    do i = 2, n - 1
      do j = first + mod(first + i + colour, 2), last, 2
#endif
        around = (u(i - 1, j) + u(i + 1, j)) + (u(i, j - 1) + u(i, j + 1))
        if (j > mask .and. around + u(i, j) == 0) cycle  ! solid, and no acid near
        new = max(0.0_dp, u(i, j) + omega * ((rhs(i, j) + dt * around) * weight(i, j) - u(i, j)))
        change = max(change, abs(new - u(i, j)))
        u(i, j) = new
      end do
    end do
  end subroutine

  subroutine exchange()
    integer :: above, below
    above = merge(rank - 1, MPI_PROC_NULL, rank > 0)
    below = merge(rank + 1, MPI_PROC_NULL, rank < ranks - 1)
    call MPI_Sendrecv(u(:, last), n, MPI_DOUBLE_PRECISION, below, 0, u(:, first - 1), n, &
                      MPI_DOUBLE_PRECISION, above, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(u(:, first), n, MPI_DOUBLE_PRECISION, above, 1, u(:, last + 1), n, &
                      MPI_DOUBLE_PRECISION, below, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE)
  end subroutine

  subroutine advance(step)
    integer, intent(in) :: step
    real(dp) :: change
    integer :: colour
    rhs = u + dt * source
    if (rank == 0) u(:, 1) = step * dt  ! fresh acid at the top of the bath
    do
      change = 0
      do colour = 0, 1
        call relax(u, rhs, weight, colour, change)
        call exchange()
      end do
      call MPI_Allreduce(MPI_IN_PLACE, change, 1, MPI_DOUBLE_PRECISION, MPI_MAX, MPI_COMM_WORLD)
      if (change < tolerance) exit
    end do
  end subroutine

  subroutine write_field(path)
    character(*), intent(in) :: path
    type(MPI_File) :: file
    call MPI_File_open(MPI_COMM_WORLD, path, MPI_MODE_CREATE + MPI_MODE_WRONLY, MPI_INFO_NULL, file)
    call MPI_File_write_at_all(file, 8_MPI_OFFSET_KIND * n * (first - 2), u(:, first:last), &
                               n * (last - first + 1), MPI_DOUBLE_PRECISION, MPI_STATUS_IGNORE)
    call MPI_File_close(file)
  end subroutine

  integer function number(position, default)
    integer, intent(in) :: position, default
    character(len=16) :: argument
    number = default
    call get_command_argument(position, argument)
    if (argument /= '') read (argument, *) number
  end function

end module

program etch
  use etching
  implicit none
  character(len=256) :: path
  real(dp) :: start
  integer :: step, etched

  call MPI_Init()
  start = MPI_Wtime()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  n = number(2, 1024)
  call set_up()
  do step = 1, number(1, 4)
    call advance(step)
  end do
  etched = count(u(:, max(first, mask + 1):last) > 0)
  call MPI_Allreduce(MPI_IN_PLACE, etched, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  call get_command_argument(3, path)
  if (path /= '') call write_field(trim(path))
  if (rank == 0) print '(a, i8, /, a, f9.4)', 'cells etched', etched, 'seconds', MPI_Wtime() - start
  call MPI_Finalize()
end program
