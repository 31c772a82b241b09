! Spends 60, 30 and 10% of its processor time in a module's procedure, a contained one that calls
! matmul, and an external one.
module kernels
  implicit none
contains
  subroutine sixty(x)
    real(8), intent(inout) :: x
    real(8) :: start, now
    integer :: i
    call cpu_time(start)
    now = start
    do while (now < start + 0.6)
      do i = 1, 100000
        x = x*0.999d0 + 1
      end do
      call cpu_time(now)
    end do
  end subroutine
end module

subroutine ten(x)
  real(8), intent(inout) :: x
  real(8) :: start, now
  call cpu_time(start)
  now = start
  do while (now < start + 0.1)
    do i = 1, 100000
      x = x*0.999d0 + 1
    end do
    call cpu_time(now)
  end do
end subroutine

program split
  use kernels
  real(8) :: x = 1
  call sixty(x)
  call thirty()
  call ten(x)
  print *, x
contains
  subroutine thirty()
    real(8), save :: a(150, 150), b(150, 150)
    real(8) :: start, now
    call cpu_time(start)
    call random_number(a)
    now = start
    do while (now < start + 0.3)
      b = matmul(a, a)  ! thirty
      x = x + b(1, 1)
      call cpu_time(now)
    end do
  end subroutine
end program
