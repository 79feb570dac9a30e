target datalayout = "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%"struct.Pair<int>" = type { i32, [2 x half] }
%struct.Packed = type <{ i8, i64 }>
%struct.Hidden = type opaque

@pair = internal global %"struct.Pair<int>" { i32 -7, [2 x half] [half 0xH3C00, half 0xHFC00] }, align 4
@packed = private unnamed_addr constant %struct.Packed <{ i8 1, i64 -9223372036854775808 }>
@text = internal constant [3 x i8] c"a\22\00"
@floats = internal constant <3 x float> <float 1.500000e+00, float 0x3FB99999A0000000, float -0.000000e+00>
@"\01?shared@@3PAIA" = addrspace(3) global [4 x i32] zeroinitializer, align 4
@hidden = external global %struct.Hidden*

; Function Attrs: noinline nounwind
define internal fastcc double @arithmetic(i32 %a, float %b) #0 {
  %1 = add nuw nsw i32 %a, 1
  %2 = lshr exact i32 %1, 3
  %3 = sitofp i32 %2 to float
  %4 = fdiv nnan arcp float %3, %b
  %5 = fcmp fast ult float %4, 0x7FF0000000000000
  %6 = icmp ult i32 %a, %2
  %7 = xor i1 %5, true
  %8 = select i1 %7, float %4, float undef
  %9 = insertelement <2 x float> undef, float %8, i32 0
  %10 = shufflevector <2 x float> %9, <2 x float> undef, <3 x i32> <i32 0, i32 0, i32 1>
  %11 = extractelement <3 x float> %10, i32 1
  %12 = fpext float %11 to double
  ret double %12
}

define void @memory(%"struct.Pair<int>"* noalias dereferenceable(8) %out) {
entry:
  %local = alloca [2 x i32], align 4
  %0 = getelementptr inbounds [2 x i32], [2 x i32]* %local, i32 0, i32 1
  store volatile i32 2, i32* %0, align 4
  %1 = load i32, i32* getelementptr inbounds (%"struct.Pair<int>", %"struct.Pair<int>"* @pair, i32 0, i32 0)
  %2 = atomicrmw umax i32 addrspace(3)* bitcast ([4 x i32] addrspace(3)* @"\01?shared@@3PAIA" to i32 addrspace(3)*), i32 %1 seq_cst
  %3 = cmpxchg i32* %0, i32 %1, i32 %2 seq_cst seq_cst
  %4 = extractvalue { i32, i1 } %3, 0
  %5 = insertvalue %"struct.Pair<int>" undef, half 0xH0000, 1, 1
  br label %6

; <label>:6                                       ; preds = %6, %entry
  %7 = phi i32 [ %4, %entry ], [ %8, %6 ]
  %8 = sub i32 %7, 1
  switch i32 %8, label %6 [
    i32 0, label %done
    i32 -1, label %9
  ], !llvm.loop !2

; <label>:9                                       ; preds = %6
  unreachable

done:                                             ; preds = %6
  %10 = call fastcc double @arithmetic(i32 %8, float 1.000000e+00) #1, !dx.precise !1
  ret void
}

attributes #0 = { noinline nounwind "key"="value" }
attributes #1 = { readnone }

!notes = !{!0}

!0 = !{!"line\0Abreak", null, !1, [3 x i8]* @text}
!1 = !{i32 1}
!2 = distinct !{!2}
