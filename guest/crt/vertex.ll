; The start of a pass-through NGG shader: it allocates the group's exports, passes its primitives on as they came, and
; runs vertex_main in each lane that has a vertex.
target triple = "amdgcn--"

declare void @vertex_main(<8 x i32>, i32, i32)

define amdgpu_gs void @main(i32 inreg %s0, i32 inreg %s1, i32 inreg %group, i32 inreg %wave, <4 x i32> inreg %s4,
                            <8 x i32> inreg %user, float %primitive, <4 x i32> %v1, i32 %vertex, <2 x i32> %v6,
                            i32 %instance) {
  call void @llvm.amdgcn.init.exec(i64 -1)
  call void @llvm.amdgcn.s.barrier()
  %wave_number = and i32 %wave, u0x0f000000
  %first = icmp eq i32 %wave_number, 0
  br i1 %first, label %allocate, label %lanes

allocate:
  %group_vertices = call i32 @llvm.amdgcn.ubfe.i32(i32 %group, i32 12, i32 9)
  %group_primitives = call i32 @llvm.amdgcn.ubfe.i32(i32 %group, i32 22, i32 9)
  %shifted = shl i32 %group_primitives, 12
  %request = or i32 %shifted, %group_vertices
  call void @llvm.amdgcn.s.sendmsg(i32 9, i32 %request)
  br label %lanes

lanes:
  %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
  %primitives = call i32 @llvm.amdgcn.ubfe.i32(i32 %wave, i32 8, i32 8)
  %has_primitive = icmp ult i32 %lane, %primitives
  br i1 %has_primitive, label %pass_on, label %passed

pass_on:
  call void @llvm.amdgcn.exp.f32(i32 20, i32 1, float %primitive, float poison, float poison, float poison, i1 true, i1 false)
  br label %passed

passed:
  %vertices = and i32 %wave, 255
  %has_vertex = icmp ult i32 %lane, %vertices
  br i1 %has_vertex, label %shade, label %end

shade:
  call void @vertex_main(<8 x i32> %user, i32 %vertex, i32 %instance)
  br label %end

end:
  ret void
}
