; The start of a pixel shader. Its inputs keep fixed registers: those of bits 1, 8, 9 and 10 of SPI_PS_INPUT_ADDR.
target triple = "amdgcn--"

declare void @pixel_main(<8 x i32>, <8 x float>)

define amdgpu_ps void @main(<8 x i32> inreg %user, float inreg %primitive_mask, <2 x float> %sample, <2 x float> %center,
                            <2 x float> %centroid, <3 x float> %pull, <2 x float> %linear_sample,
                            <2 x float> %linear_center, <2 x float> %linear_centroid, float %stipple, float %x,
                            float %y, float %z) "InitialPSInputAddr"="1794" {
  %a = shufflevector <2 x float> %center, <2 x float> zeroinitializer, <8 x i32> <i32 0, i32 1, i32 2, i32 2, i32 2, i32 2, i32 2, i32 2>
  %b = insertelement <8 x float> %a, float %x, i32 2
  %c = insertelement <8 x float> %b, float %y, i32 3
  %d = insertelement <8 x float> %c, float %z, i32 4
  %pixel = insertelement <8 x float> %d, float %primitive_mask, i32 7
  call void @pixel_main(<8 x i32> %user, <8 x float> %pixel)
  ret void
}
