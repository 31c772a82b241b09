// MPI_X and PMPI_X for every recorded function. Each jumps through its slot, leaving the arguments
// and the return address as they are, so that this library needs no MPI's header. A slot starts
// out pointing to `unbound`, which asks parallax_bind for its target.

        .macro entry name
        .pushsection .data
        .quad unbound
        .popsection
        .globl \name
        .type \name, %function
        .p2align 4
\name:
#if defined(__x86_64__)
        movl $slot, %r11d
        jmp *parallax_slots + 8 * slot(%rip)
#elif defined(__aarch64__)
        mov x9, #slot
        adrp x16, parallax_slots + 8 * slot
        ldr x16, [x16, #:lo12:parallax_slots + 8 * slot]
        br x16
#else
#error "The recorder supports x86-64 and AArch64"
#endif
        .size \name, . - \name
        .set slot, slot + 1
        .endm

        .data
        .p2align 3
        .globl parallax_slots
        .hidden parallax_slots
parallax_slots:

        .text
        .set slot, 0
#define PARALLAX_MPI(name, ...) entry MPI_##name; entry PMPI_##name;
#include "format/mpi_functions.inc"

// No recorded function takes a floating-point argument.
unbound:
        .cfi_startproc
#if defined(__x86_64__)
        .irp register, rdi, rsi, rdx, rcx, r8, r9, rax
        pushq %\register
        .cfi_adjust_cfa_offset 8
        .endr
        movl %r11d, %edi
        call parallax_bind
        movq %rax, %r11
        .irp register, rax, r9, r8, rcx, rdx, rsi, rdi
        popq %\register
        .cfi_adjust_cfa_offset -8
        .endr
        jmp *%r11
#else
        stp x29, x30, [sp, #-80]!
        .cfi_def_cfa_offset 80
        .cfi_offset x29, -80
        .cfi_offset x30, -72
        stp x0, x1, [sp, #16]
        stp x2, x3, [sp, #32]
        stp x4, x5, [sp, #48]
        stp x6, x7, [sp, #64]
        mov w0, w9
        bl parallax_bind
        mov x16, x0
        ldp x0, x1, [sp, #16]
        ldp x2, x3, [sp, #32]
        ldp x4, x5, [sp, #48]
        ldp x6, x7, [sp, #64]
        ldp x29, x30, [sp], #80
        .cfi_def_cfa_offset 0
        br x16
#endif
        .cfi_endproc

        .section .note.GNU-stack, "", %progbits
