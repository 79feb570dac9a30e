target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

; X is the second column of A. Y is chosen by a branch on the view and on B. Z is a constant, made from a double.
define void @main() {
  %a = call float @dx.op.loadInput.f32(i32 4, i32 0, i32 0, i8 1, i32 undef)
  %b = call i32 @dx.op.loadInput.i32(i32 4, i32 1, i32 0, i8 0, i32 undef)
  %view = call i32 @dx.op.viewID.i32(i32 138)
  %same = icmp eq i32 %b, %view
  br i1 %same, label %then, label %join
then:
  br label %join
join:
  %y = phi float [ 1.0, %then ], [ 2.0, %0 ]
  %z = fptrunc double 3.0 to float
  call void @dx.op.storeOutput.f32(i32 5, i32 0, i32 0, i8 0, float %a)
  call void @dx.op.storeOutput.f32(i32 5, i32 1, i32 0, i8 0, float %y)
  call void @dx.op.storeOutput.f32(i32 5, i32 2, i32 0, i8 0, float %z)
  ret void
}

declare float @dx.op.loadInput.f32(i32, i32, i32, i8, i32) nounwind readnone
declare i32 @dx.op.loadInput.i32(i32, i32, i32, i8, i32) nounwind readnone
declare i32 @dx.op.viewID.i32(i32) nounwind readnone
declare void @dx.op.storeOutput.f32(i32, i32, i32, i8, float) nounwind

!dx.valver = !{!{i32 1, i32 8}}
!dx.shaderModel = !{!{!"vs", i32 6, i32 1}}
!dx.entryPoints = !{!{void ()* @main, !"main", !{!{!1, !2}, !{!3, !4, !5}, null}, null, null}}

!0 = !{i32 0}
!1 = !{i32 0, !"A", i8 9, i8 0, !0, i8 0, i32 1, i8 2, i32 -1, i8 -1, null}
!2 = !{i32 1, !"B", i8 5, i8 0, !0, i8 0, i32 1, i8 1, i32 -1, i8 -1, null}
!3 = !{i32 0, !"X", i8 9, i8 0, !0, i8 2, i32 1, i8 1, i32 -1, i8 -1, null}
!4 = !{i32 1, !"Y", i8 9, i8 0, !0, i8 2, i32 1, i8 1, i32 -1, i8 -1, null}
!5 = !{i32 2, !"Z", i8 9, i8 0, !0, i8 2, i32 1, i8 1, i32 -1, i8 -1, null}
