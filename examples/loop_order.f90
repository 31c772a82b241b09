! Fortran stores arrays column by column, but the first sweep walks along the rows, so nearly every
! access misses the cache. The cure, with the argument "cured", swaps the two loops. The second
! sweep of each step has the right order, and shows what the same work can cost.
program loop_order
  implicit none
  integer, parameter :: n = 2048, steps = 12
  real(8), allocatable :: old(:, :), new(:, :)
  character(8) :: argument
  integer :: step

  call get_command_argument(1, argument)
  allocate (old(n, n), new(n, n))
  call random_number(old)
  new = old
  do step = 1, steps
    if (argument == 'cured') then
      call sweep_columns(old, new)
    else
      call sweep_rows(old, new)
    end if
    call sweep_columns(new, old)
  end do
  print *, old(n/2, n/2)

contains

  subroutine sweep_rows(from, to)
    real(8), intent(in) :: from(n, n)
    real(8), intent(inout) :: to(n, n)
    integer :: i, j
    do i = 2, n - 1
      do j = 2, n - 1
        to(i, j) = (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1))/4  ! reported
      end do
    end do
  end subroutine

  subroutine sweep_columns(from, to)
    real(8), intent(in) :: from(n, n)
    real(8), intent(inout) :: to(n, n)
    integer :: i, j
    do j = 2, n - 1
      do i = 2, n - 1
        to(i, j) = (from(i - 1, j) + from(i + 1, j) + from(i, j - 1) + from(i, j + 1))/4
      end do
    end do
  end subroutine
end program
