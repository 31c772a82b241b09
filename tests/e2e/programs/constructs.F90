! OpenMP's constructs, as gfortran translates them.
#define TEN(p) p/**/0, p/**/1, p/**/2, p/**/3, p/**/4, p/**/5, p/**/6, p/**/7, p/**/8, p/**/9
#define FIFTY(p) TEN(p/**/a), TEN(p/**/b), TEN(p/**/c), TEN(p/**/d), TEN(p/**/e)
program constructs
  use omp_lib
  implicit none
  integer, parameter :: n = 120
  integer :: i, turn, total, cells(n)
  integer(omp_lock_kind) :: lock

  total = 0
  call omp_init_lock(lock)
  !$omp parallel num_threads(2) ! the region
  !$omp workshare
  cells = 1
  !$omp end workshare
  !$omp do schedule(static) reduction(+:total)
  do i = 1, n
    total = total + cells(i)
  end do
  !$omp do schedule(dynamic)
  do i = 1, n
    call omp_set_lock(lock)
    total = total + i
    call omp_unset_lock(lock)
  end do
  !$omp do schedule(guided)
  do i = 1, n
    !$omp critical
    total = total + 2*i
    !$omp end critical
  end do
  !$omp do schedule(runtime)
  do i = 1, n
    !$omp task firstprivate(i)
    cells(i) = i
    !$omp end task
  end do
  !$omp end parallel

  call omp_set_max_active_levels(2)
  do turn = 1, 3
    !$omp parallel num_threads(turn)
    !$omp parallel num_threads(2)
    !$omp atomic
    total = total + 1
    !$omp end parallel
    !$omp end parallel
  end do
  call share_many(total)
  print *, total + sum(cells)

contains

  subroutine share_many(total)
    integer :: total
    integer :: FIFTY(a)
    integer :: FIFTY(b)
    integer :: FIFTY(c)
    integer :: FIFTY(d)
    integer :: FIFTY(e)
    integer :: FIFTY(f)
    character(1000) :: zeros

    zeros = repeat("0 ", 300)
    read (zeros, *) FIFTY(a)
    read (zeros, *) FIFTY(b)
    read (zeros, *) FIFTY(c)
    read (zeros, *) FIFTY(d)
    read (zeros, *) FIFTY(e)
    read (zeros, *) FIFTY(f)
    !$omp parallel num_threads(2) reduction(+:total)
    total = total + size([FIFTY(a)]) + sum([FIFTY(a)])
    total = total + size([FIFTY(b)]) + sum([FIFTY(b)])
    total = total + size([FIFTY(c)]) + sum([FIFTY(c)])
    total = total + size([FIFTY(d)]) + sum([FIFTY(d)])
    total = total + size([FIFTY(e)]) + sum([FIFTY(e)])
    total = total + size([FIFTY(f)]) + sum([FIFTY(f)])
    !$omp end parallel
  end subroutine

end program
