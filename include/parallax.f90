! Names parts of a Fortran program for Parallax. Compile this file with the program. There is no
! library to link: each call goes to a function of the C library that does nothing, unless
! `parallax record` has taken its place.
module parallax
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: parallax_begin, parallax_end, parallax_value, parallax_pause, parallax_resume

  ! As in parallax.h.
  type, bind(c) :: request
    type(c_ptr) :: name
    integer(c_size_t) :: length
    real(c_double) :: value
  end type

  interface
    subroutine hook(given, verb) bind(c, name="__cyg_profile_func_enter")
      import
      type(request), intent(in) :: given
      integer(c_intptr_t), value :: verb
    end subroutine
  end interface

  interface parallax_value
    module procedure parallax_double, parallax_single, parallax_integer
  end interface

contains

  subroutine parallax_send(verb, name, value)
    integer, intent(in) :: verb
    character(*), intent(in), target :: name
    real(c_double), intent(in) :: value
    call hook(request(c_loc(name(1:1)), len_trim(name, c_size_t), value), int(verb, c_intptr_t))
  end subroutine

  ! A region of the calling thread. Regions nest.
  subroutine parallax_begin(name)
    character(*), intent(in) :: name
    if (len(name) > 0) call parallax_send(1, name, 0.0_c_double)
  end subroutine

  subroutine parallax_end(name)
    character(*), intent(in) :: name
    if (len(name) > 0) call parallax_send(2, name, 0.0_c_double)
  end subroutine

  ! Notes a number, such as a residual, at the present time.
  subroutine parallax_double(name, value)
    character(*), intent(in) :: name
    real(c_double), intent(in) :: value
    if (len(name) > 0) call parallax_send(3, name, value)
  end subroutine

  subroutine parallax_single(name, value)
    character(*), intent(in) :: name
    real(c_float), intent(in) :: value
    call parallax_double(name, real(value, c_double))
  end subroutine

  subroutine parallax_integer(name, value)
    character(*), intent(in) :: name
    integer, intent(in) :: value
    call parallax_double(name, real(value, c_double))
  end subroutine

  ! Stop and restart the timeline of the whole process. Totals go on.
  subroutine parallax_pause()
    call parallax_send(4, " ", 0.0_c_double)
  end subroutine

  subroutine parallax_resume()
    call parallax_send(5, " ", 0.0_c_double)
  end subroutine

end module
