! Frames of megabytes, of fixed and of varying size.
module big_frames
  implicit none
contains
  recursive subroutine inner(n, total)
    integer, intent(in) :: n
    real(8), intent(inout) :: total
    real(8) :: varying(n), begin, now
    call cpu_time(begin)
    now = begin
    do while (now < begin + 0.15d0)
      varying = total
      total = sum(sqrt(varying)) / n
      call cpu_time(now)
    end do
  end subroutine

  recursive subroutine outer(total)
    real(8), intent(inout) :: total
    real(8) :: fixed(300000)
    call random_number(fixed)
    call inner(200000, total)
    total = total + sum(fixed)
  end subroutine
end module

program frames
  use big_frames
  real(8) :: total = 2
  call outer(total)
  print *, total > 0
end program
