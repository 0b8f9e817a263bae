; The start of a compute shader whose groups are 8 by 8.
target triple = "amdgcn--"

declare void @compute_main(<8 x i32>, i32, i32)

define amdgpu_cs void @main(<8 x i32> inreg %user, i32 inreg %group_x, i32 inreg %group_y, i32 %own_x, i32 %own_y) {
  %first_x = shl i32 %group_x, 3
  %first_y = shl i32 %group_y, 3
  %x = add i32 %first_x, %own_x
  %y = add i32 %first_y, %own_y
  call void @compute_main(<8 x i32> %user, i32 %x, i32 %y)
  ret void
}
