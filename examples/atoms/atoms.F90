! Relaxes a cluster of metal atoms with an embedded-atom potential, and tracks its vibration modes.
! Three loops over pairs of atoms do most of the work, and each has three faults:
!   1. Atom i has i - 1 partners, so a static schedule gives the last thread the most.
!   2. Every thread tabulates the potential for itself: more threads, more instructions.
!   3. The threads' partial sums alternate in memory, so they fight over cache lines.
! -DTUNED cures all three. The first argument is the number of steps.
#ifdef TUNED
#define PAIR_SCHEDULE schedule(static, 1)
#define PARTIAL(atom, thread) partial(atom, thread)
#else
#define PAIR_SCHEDULE schedule(static)
#define PARTIAL(atom, thread) partial(thread, atom)
#endif

module cluster
  use omp_lib
  implicit none
  integer, parameter :: dp = kind(1d0), side = 10, n = side**3, knots = 4000, modes = 128
  real(dp), parameter :: reach = 3.5_dp * side**2  ! above any squared distance
  real(dp) :: x(3, n), density(n), pull(n), basis(modes, n), overlap(modes, modes)
  real(dp), allocatable :: partial(:, :)
  real(dp) :: table(0:knots)
#ifndef TUNED
  !$omp threadprivate(table)
#endif

contains

  ! A sum of screened shells, as a function of the squared distance. All threads call it.
  subroutine tabulate(decay)
    real(dp), intent(in) :: decay
    integer :: k, shell
#ifdef TUNED
    !$omp do
#endif
    do k = 0, knots
      table(k) = 0
      do shell = 1, 32
        table(k) = table(k) + exp(-decay * shell * sqrt(reach * k / knots) / side) / shell**2
      end do
    end do
  end subroutine

  ! Adds the weighted table entry of each pair (i, j < i) to both of its atoms.
  subroutine add_pairs(i, weight)
    integer, intent(in) :: i
    real(dp), intent(in) :: weight(n)
    real(dp) :: term, own
    integer :: j, me
    me = omp_get_thread_num() + 1
    own = 0
    do j = 1, i - 1
      term = table(min(knots, int(sum((x(:, i) - x(:, j))**2) * (knots / reach))))
      own = own + term * weight(j)
      PARTIAL(j, me) = PARTIAL(j, me) + term * weight(i)
    end do
    PARTIAL(i, me) = PARTIAL(i, me) + own
  end subroutine

  function collected() result(sums)
    real(dp) :: sums(n)
    integer :: i
    sums = [(sum(PARTIAL(i, :)), i = 1, n)]
    partial = 0
  end function

  subroutine find_density()
    real(dp) :: weight(n)
    integer :: i
    weight = 1
    !$omp parallel
    call tabulate(2.0_dp)
    !$omp do PAIR_SCHEDULE
    do i = 1, n
      call add_pairs(i, weight)
    end do
    !$omp end parallel
    density = collected()
  end subroutine

  subroutine find_forces()
    real(dp) :: weight(n)
    integer :: i
    weight = 0.5_dp / sqrt(density)
    !$omp parallel
    call tabulate(2.5_dp)
    !$omp do PAIR_SCHEDULE
    do i = 1, n
      call add_pairs(i, weight)
    end do
    !$omp end parallel
    pull = collected()
  end subroutine

  subroutine find_energy(energy)
    real(dp), intent(out) :: energy
    integer :: i
    !$omp parallel
    call tabulate(3.0_dp)
    !$omp do PAIR_SCHEDULE
    do i = 1, n
      call add_pairs(i, pull)
    end do
    !$omp end parallel
    energy = sum(collected() / n - sqrt(density))
  end subroutine

  ! The usual suspect. It is costly, but it scales.
  subroutine project_modes()
    integer, parameter :: width = 32
    real(dp), allocatable :: weighted(:, :)
    integer :: first, k
    !$omp parallel do private(weighted, k)
    do first = 1, modes, width
      weighted = reshape([(pull * basis(k, :), k = first, first + width - 1)], [n, width])
      overlap(:, first:first + width - 1) = matmul(basis, weighted)
    end do
  end subroutine

end module

program atoms
  use cluster
  implicit none
  character(len=16) :: argument
  real(dp) :: energy, start
  integer :: steps, step, i, k

  steps = 80
  call get_command_argument(1, argument)
  if (argument /= '') read (argument, *) steps
  start = omp_get_wtime()
  do i = 1, n
    x(:, i) = [mod(i - 1, side), mod((i - 1) / side, side), (i - 1) / side**2] - (side - 1) / 2.0_dp
    x(:, i) = x(:, i) + 0.05_dp * sin([1, 2, 3] * real(i, dp))
    basis(:, i) = cos([(k, k = 1, modes)] * (i - 0.5_dp) * acos(-1.0_dp) / n)
  end do
  allocate (PARTIAL(n, omp_get_max_threads()), source=0.0_dp)

  do step = 1, steps
    call find_density()
    call find_forces()
    call find_energy(energy)
    call project_modes()
    x = x * spread(1 - 1e-5_dp * pull, 1, 3)
  end do
  print '(a, es14.6, a, es14.6)', 'energy', energy, ', first mode', overlap(1, 1)
  print '(a, f9.4)', 'seconds', omp_get_wtime() - start
end program
