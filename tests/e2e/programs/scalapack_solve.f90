! Solves a dense system with ScaLAPACK on a 1 x P grid, and prints the first unknown.
program solve
  implicit none
  integer, parameter :: n = 200, block = 16
  integer :: rank, ranks, grid, rows, columns, row, column, info, i, j
  integer :: a_layout(9), b_layout(9), pivots(n + block)
  double precision :: a(n, n), b(n, 1)

  call blacs_pinfo(rank, ranks)
  call blacs_get(-1, 0, grid)
  call blacs_gridinit(grid, 'R', 1, ranks)
  call blacs_gridinfo(grid, rows, columns, row, column)
  call descinit(a_layout, n, n, block, block, 0, 0, grid, n, info)
  call descinit(b_layout, n, 1, block, block, 0, 0, grid, n, info)
  do i = 1, n
    call pdelset(b, i, 1, b_layout, dble(i))
    do j = 1, n
      call pdelset(a, i, j, a_layout, 1d0 / (1 + abs(i - j)))
    end do
  end do
  call pdgesv(n, 1, a, 1, 1, a_layout, pivots, b, 1, 1, b_layout, info)
  if (rank == 0) print *, info, b(1, 1)
  call blacs_gridexit(grid)
  call blacs_exit(0)
end program
