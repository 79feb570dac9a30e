target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%"class.RWStructuredBuffer<unsigned int>" = type { i32 }
%"class.RWTexture2D<float>" = type { float }

@shared = addrspace(3) global [64 x i32] undef, align 4
@table = internal unnamed_addr constant [2 x float] [float 1.500000e+00, float 4.000000e+00], align 4

define void @main() {
  %1 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 1, i32 1, i32 0, i8 1 }, i32 1, i1 false)
  %2 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %1, %dx.types.ResourceProperties { i32 4098, i32 265 })
  %3 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 0, i32 0, i32 0, i8 1 }, i32 0, i1 false)
  %4 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %3, %dx.types.ResourceProperties { i32 37388, i32 4 })
  %5 = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %6 = getelementptr [64 x i32], [64 x i32] addrspace(3)* @shared, i32 0, i32 %5
  %7 = atomicrmw add i32 addrspace(3)* %6, i32 1 seq_cst
  call void @dx.op.barrier(i32 80, i32 9)
  br label %8

; <label>:8
  %9 = phi i32 [ 0, %0 ], [ %11, %8 ]
  %10 = udiv i32 %7, %5
  %11 = add i32 %9, %10
  %12 = icmp ult i32 %11, 100
  br i1 %12, label %8, label %13, !llvm.loop !13

; <label>:13
  %14 = icmp eq i32 %11, 7
  br i1 %14, label %15, label %18, !dx.controlflow.hints !15

; <label>:15
  %16 = getelementptr [2 x float], [2 x float]* @table, i32 0, i32 %5
  %17 = load float, float* %16, align 4
  call void @dx.op.textureStore.f32(i32 67, %dx.types.Handle %2, i32 %5, i32 2, i32 undef, float %17, float %17, float %17, float %17, i8 15)
  br label %18

; <label>:18
  %19 = call i32 @dx.op.bufferUpdateCounter(i32 70, %dx.types.Handle %4, i8 1)
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %4, i32 %19, i32 0, i32 %11, i32 undef, i32 undef, i32 undef, i8 1, i32 4)
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #0

declare void @dx.op.barrier(i32, i32) #1

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1) #0

declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #0

declare void @dx.op.textureStore.f32(i32, %dx.types.Handle, i32, i32, i32, float, float, float, float, i8) #2

declare i32 @dx.op.bufferUpdateCounter(i32, %dx.types.Handle, i8) #2

declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32) #2

attributes #0 = { nounwind readnone }
attributes #1 = { noduplicate nounwind }
attributes #2 = { nounwind }

!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.resources = !{!4}
!dx.entryPoints = !{!10}

!1 = !{i32 1, i32 6}
!2 = !{i32 1, i32 8}
!3 = !{!"cs", i32 6, i32 6}
!4 = !{null, !5, null, null}
!5 = !{!6, !8}
!6 = !{i32 0, %"class.RWStructuredBuffer<unsigned int>"* undef, !"", i32 0, i32 0, i32 1, i32 12, i1 false, i1 true, i1 false, !7}
!7 = !{i32 1, i32 4}
!8 = !{i32 1, %"class.RWTexture2D<float>"* undef, !"", i32 0, i32 1, i32 1, i32 2, i1 false, i1 false, i1 false, !9}
!9 = !{i32 0, i32 9}
!10 = !{void ()* @main, !"main", null, !4, !11}
!11 = !{i32 0, i64 16, i32 4, !12}
!12 = !{i32 8, i32 8, i32 1}
!13 = distinct !{!13, !14}
!14 = !{!"llvm.loop.unroll.disable"}
!15 = distinct !{!15, !"dx.controlflow.hints", i32 1}
