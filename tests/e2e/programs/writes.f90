! Prints how long it took to write a file.
program writes
  implicit none
  real(8) :: block(65536) = 1
  integer(8) :: begin, now, rate
  integer :: turn
  call system_clock(begin, rate)
  open (10, file="data", form="unformatted", access="stream")
  do turn = 1, 64
    write (10) block
  end do
  close (10)
  call system_clock(now)
  print *, dble(now - begin) / rate
end program
