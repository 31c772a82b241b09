program annotated
  use parallax
  implicit none
  character(20) :: padded = "step"
  integer :: step

  do step = 1, 5
    call parallax_begin(padded)
    call parallax_value("step number", step)
    call parallax_end("step")
  end do
end program
