! triangle.c in Fortran.
program triangle
  use omp_lib
  implicit none
  integer, parameter :: rows = 200, steps = 20
  integer :: step, row, block
  character(5) :: argument

  call get_command_argument(1, argument)
  block = merge(1, rows / omp_get_max_threads(), argument == 'cured')
  do step = 1, steps
    !$omp parallel do schedule(static, block) ! reported
    do row = 1, rows
      call compute(row * 1d-6)
    end do
  end do

contains

  ! Stands for real work that takes the same time on every machine.
  subroutine compute(seconds)
    double precision, intent(in) :: seconds
    double precision :: until
    until = omp_get_wtime() + seconds
    do while (omp_get_wtime() < until)
    end do
  end subroutine
end program
