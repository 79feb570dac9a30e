target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%struct.P = type { float }

define void @main() {
  %1 = call %struct.P* @dx.op.getMeshPayload.struct.P(i32 170)
  call void @dx.op.setMeshOutputCounts(i32 168, i32 2, i32 1)
  %2 = getelementptr inbounds %struct.P, %struct.P* %1, i32 0, i32 0
  %3 = load float, float* %2, align 4
  call void @dx.op.storeVertexOutput.f32(i32 171, i32 0, i32 0, i8 0, float %3, i32 0)
  call void @dx.op.emitIndices(i32 169, i32 0, i32 0, i32 1, i32 0)
  ret void
}

declare void @dx.op.setMeshOutputCounts(i32, i32, i32) #0

declare %struct.P* @dx.op.getMeshPayload.struct.P(i32) #1

declare void @dx.op.storeVertexOutput.f32(i32, i32, i32, i8, float, i32) #0

declare void @dx.op.emitIndices(i32, i32, i32, i32, i32) #0

attributes #0 = { nounwind }
attributes #1 = { nounwind readonly }

!dx.version = !{!1}
!dx.valver = !{!2}
!dx.shaderModel = !{!3}
!dx.viewIdState = !{!4}
!dx.entryPoints = !{!5}

!1 = !{i32 1, i32 5}
!2 = !{i32 1, i32 8}
!3 = !{!"ms", i32 6, i32 5}
!4 = !{[3 x i32] [i32 0, i32 1, i32 0]}
!5 = !{void ()* @main, !"main", !6, null, !11}
!6 = !{null, !7, null}
!7 = !{!8}
!8 = !{i32 0, !"A", i8 9, i8 0, !9, i8 2, i32 1, i8 1, i32 0, i8 0, !10}
!9 = !{i32 0}
!10 = !{i32 3, i32 1}
!11 = !{i32 9, !12}
!12 = !{!13, i32 2, i32 1, i32 1, i32 4}
!13 = !{i32 32, i32 1, i32 1}
