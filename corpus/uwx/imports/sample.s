// A small IA-64 program whose unwind directives make GNU as emit most kinds of record.
// The scenarios beside this file are its imports: see corpus/README.md.

	.text

// The outermost frame.
	.global _start
	.proc _start
_start:
	.prologue
	.save rp, r0
	alloc r32 = ar.pfs, 0, 1, 1, 0
	.body
	br.call.sptk b0 = fixed
	br.call.sptk b0 = variable
	br.call.sptk b0 = spills
	br.call.sptk b0 = moves
	break 0
	.endp _start

// A fixed frame with two exits.
	.proc fixed
fixed:
	.prologue 12, 33
	.save ar.pfs, r34
	alloc r34 = ar.pfs, 1, 4, 1, 0
	.fframe 32
	adds sp = -32, sp
	.save rp, r33
	mov r33 = b0
	.save pr, r35
	mov r35 = pr
	.save ar.lc, r36
	mov r36 = ar.lc
	.body
	cmp.eq p6, p0 = 0, r32
(p6)	br.cond.dptk 1f
	br.call.sptk b6 = millicode
	mov ar.pfs = r34
	mov b0 = r33
	.label_state 1
	.restore sp
	adds sp = 32, sp
	br.ret.sptk b0
	.body
	.copy_state 1
1:	mov ar.pfs = r34
	.restore sp
	adds sp = 32, sp
	br.ret.sptk b0
	.endp fixed

// A frame whose size is known only when it runs, with special registers in memory.
	.proc variable
variable:
	.prologue
	.save ar.pfs, r33
	alloc r33 = ar.pfs, 1, 3, 0, 0
	.vframe r34
	mov r34 = sp
	mov r2 = ar.unat
	mov r3 = ar.fpsr
	adds r14 = 8, sp
	.savepsp ar.unat, 0
	st8 [r34] = r2
	.savepsp ar.fpsr, -8
	st8 [r14] = r3
	.body
	sub sp = sp, r32
	.restore sp
	mov sp = r34
	br.ret.sptk b0
	.endp variable

// Preserved registers in the spill area, and in stacked registers.
	.proc spills
spills:
	.prologue
	alloc r32 = ar.pfs, 0, 4, 0, 0
	mov r2 = sp
	.fframe 64
	adds sp = -64, sp
	mov r3 = b1
	.save.f 0x10
	stf.spill [r2] = f16, -16
	.save.f 0x1
	stf.spill [r2] = f2, -8
	.save.b 0x1
	st8 [r2] = r3, -8
	.save.g 0x1
	st8.spill [r2] = r4
	.body
	nop 0
	.prologue
	.save.g 0x2, r33
	mov r33 = r5
	.save.b 0x2, r34
	mov r34 = b2
	.body
	nop 0
	.restore sp, 1
	adds sp = 64, sp
	br.ret.sptk b0
	.endp spills

// Saves in the middle of a body, some under a predicate.
	.proc moves
moves:
	.prologue
	alloc r32 = ar.pfs, 0, 3, 0, 0
	.body
	.spillreg r4, r33
	mov r33 = r4
	.spillsp r5, 0
	st8.spill [sp] = r5
	.spillreg.p p6, b1, r34
(p6)	mov r34 = b1
	.spillsp.p p7, f2, 0
(p7)	stf.spill [sp] = f2
	.restorereg r4
	mov r4 = r33
	br.ret.sptk b0
	.endp moves

// Returns through b6.
	.proc millicode
millicode:
	.prologue
	.altrp b6
	.body
	nop 0
	br.ret.sptk b6
	.endp millicode

// A signal frame of HP-UX.
	.proc trampoline
trampoline:
	.prologue
	.unwabi @hpux, 1
	.body
	break 0
	.endp trampoline
