target datalayout = "e-m:e-p:32:32-i1:32-i8:32-i16:32-i32:32-i64:64-f16:32-f32:32-f64:64-n8:16:32:64"
target triple = "dxil-ms-dx"

%dx.types.Handle = type { i8* }
%struct.P = type { float }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.NodeHandle = type { i8* }
%dx.types.NodeInfo = type { i32, i32 }
%dx.types.NodeRecordHandle = type { i8* }
%dx.types.NodeRecordInfo = type { i32, i32 }
%struct.R = type { i32 }
%struct.RWByteAddressBuffer = type { i32 }

@b = external constant %dx.types.Handle, align 4

define float @twice(float %x) #0 {
  %1 = call float @scale(float %x)
  %2 = fmul fast float %1, 2.000000e+00
  ret float %2
}

define void @miss(%struct.P* noalias %p) #0 {
  %1 = load %dx.types.Handle, %dx.types.Handle* @b, align 4
  %2 = call %dx.types.Handle @dx.op.createHandleForLib.dx.types.Handle(i32 160, %dx.types.Handle %1)
  %3 = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %2, %dx.types.ResourceProperties { i32 4107, i32 0 })
  %4 = call float @dx.op.rayTMin.f32(i32 153)
  %5 = getelementptr inbounds %struct.P, %struct.P* %p, i32 0, i32 0
  store float %4, float* %5, align 4
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %3, i32 0, i32 undef, i32 1, i32 undef, i32 undef, i32 undef, i8 1, i32 4)
  ret void
}

define void @node() {
  %1 = call %dx.types.NodeHandle @dx.op.createNodeOutputHandle(i32 247, i32 0)
  %2 = call %dx.types.NodeHandle @dx.op.annotateNodeHandle(i32 249, %dx.types.NodeHandle %1, %dx.types.NodeInfo { i32 6, i32 4 })
  %3 = call %dx.types.NodeRecordHandle @dx.op.allocateNodeOutputRecords(i32 238, %dx.types.NodeHandle %2, i32 1, i1 true)
  %4 = call %dx.types.NodeRecordHandle @dx.op.annotateNodeRecordHandle(i32 251, %dx.types.NodeRecordHandle %3, %dx.types.NodeRecordInfo { i32 38, i32 4 })
  %5 = call %struct.R addrspace(6)* @dx.op.getNodeRecordPtr.struct.R(i32 239, %dx.types.NodeRecordHandle %4, i32 0)
  %6 = getelementptr inbounds %struct.R, %struct.R addrspace(6)* %5, i32 0, i32 0
  store i32 5, i32 addrspace(6)* %6, align 4
  call void @dx.op.outputComplete(i32 241, %dx.types.NodeRecordHandle %4)
  ret void
}

declare float @scale(float)

declare float @dx.op.rayTMin.f32(i32) #1

declare %dx.types.Handle @dx.op.createHandleForLib.dx.types.Handle(i32, %dx.types.Handle) #2

declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties) #1

declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32) #0

declare %dx.types.NodeHandle @dx.op.createNodeOutputHandle(i32, i32) #1

declare %dx.types.NodeHandle @dx.op.annotateNodeHandle(i32, %dx.types.NodeHandle, %dx.types.NodeInfo) #1

declare %dx.types.NodeRecordHandle @dx.op.allocateNodeOutputRecords(i32, %dx.types.NodeHandle, i32, i1) #0

declare %dx.types.NodeRecordHandle @dx.op.annotateNodeRecordHandle(i32, %dx.types.NodeRecordHandle, %dx.types.NodeRecordInfo) #1

declare %struct.R addrspace(6)* @dx.op.getNodeRecordPtr.struct.R(i32, %dx.types.NodeRecordHandle, i32) #1

declare void @dx.op.outputComplete(i32, %dx.types.NodeRecordHandle) #0

attributes #0 = { nounwind }
attributes #1 = { nounwind readnone }
attributes #2 = { nounwind readonly }

!dx.version = !{!1}
!dx.valver = !{!1}
!dx.shaderModel = !{!2}
!dx.resources = !{!3}
!dx.typeAnnotations = !{!6}
!dx.dxrPayloadAnnotations = !{!17}
!dx.entryPoints = !{!20, !22, !25}

!1 = !{i32 1, i32 8}
!2 = !{!"lib", i32 6, i32 8}
!3 = !{null, !4, null, null}
!4 = !{!5}
!5 = !{i32 0, %struct.RWByteAddressBuffer* bitcast (%dx.types.Handle* @b to %struct.RWByteAddressBuffer*), !"b", i32 -1, i32 -1, i32 1, i32 11, i1 false, i1 false, i1 false, null}
!6 = !{i32 1, float (float)* @twice, !7, void (%struct.P*)* @miss, !12, void ()* @node, !15, float (float)* @scale, !7}
!7 = !{!8, !11}
!8 = !{i32 1, !9, !10}
!9 = !{i32 7, i32 9}
!10 = !{}
!11 = !{i32 0, !9, !10}
!12 = !{!13, !14}
!13 = !{i32 1, !10, !10}
!14 = !{i32 2, !10, !10}
!15 = !{!16}
!16 = !{i32 0, !10, !10}
!17 = !{i32 0, %struct.P undef, !18}
!18 = !{!19}
!19 = !{i32 0, i32 513}
!20 = !{null, !"", null, !3, !21}
!21 = !{i32 0, i64 8589934608}
!22 = !{void (%struct.P*)* @miss, !"miss", null, null, !23}
!23 = !{i32 8, i32 11, i32 6, i32 4, i32 5, !24}
!24 = !{i32 0}
!25 = !{void ()* @node, !"node", null, null, !26}
!26 = !{i32 8, i32 15, i32 13, i32 3, i32 15, !27, i32 16, i32 -1, i32 20, !28, i32 21, !31, i32 4, !34, i32 5, !24}
!27 = !{!"node", i32 0}
!28 = !{!29}
!29 = !{i32 1, i32 33, i32 2, !30}
!30 = !{i32 0, i32 4, i32 2, i32 4}
!31 = !{!32}
!32 = !{i32 1, i32 6, i32 2, !30, i32 3, i32 1, i32 0, !33}
!33 = !{!"o", i32 0}
!34 = !{i32 1, i32 1, i32 1}
