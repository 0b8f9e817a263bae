//! Shaders, descriptors and the state that draws need.

use std::io::Write;
use std::process::{Command, Stdio};

use setebos_abi::GuestAddr;
use setebos_gpu::pm4::Opcode;
use setebos_gpu::registers::*;
use setebos_tiling::Surface;
use zerocopy::{FromBytes, IntoBytes};

use crate::machine::{Machine, Stream, halves};

/// Half the side of the viewport, in pixels.
const HALF: f32 = 256.0;
/// Primitive shaders, in waves of 32.
pub const NGG: u32 = 1 << 13 | 1 << 21 | 1 << 22;
pub const PASS_THROUGH: u32 = 1 << 25;
/// Exports the primitive, and turns on the lanes that have a vertex. `v1` is the lane's number.
pub const PROLOGUE: &str = "v_mbcnt_lo_u32_b32 v1, -1, 0; s_bfe_u32 s0, s3, 0x80008; v_cmpx_gt_u32 s0, v1
    exp prim v0, off, off, off done; s_mov_b32 exec_lo, -1; s_and_b32 s0, s3, 0xff; v_cmpx_gt_u32 s0, v1";
/// Loads a [`vertex`] through the descriptor in the first user data.
pub const FETCH: &str = "buffer_load_dwordx4 v[10:13], v5, s[8:11], 0 idxen
    buffer_load_dwordx4 v[14:17], v5, s[8:11], 0 idxen offset:16";
pub const EXPORT: &str = "exp pos0 v10, v11, v12, v13 done; exp param0 v14, v15, v16, v17";
/// Exports the first input.
pub const SHADE: &str = "v_interp_p1_f32 v2, v0, attr0.x; v_interp_p2_f32 v2, v1, attr0.x
    v_interp_p1_f32 v3, v0, attr0.y; v_interp_p2_f32 v3, v1, attr0.y; v_interp_p1_f32 v4, v0, attr0.z
    v_interp_p2_f32 v4, v1, attr0.z; v_interp_p1_f32 v5, v0, attr0.w; v_interp_p2_f32 v5, v1, attr0.w
    exp mrt0 v2, v3, v4, v5 done vm";

/// A position in pixels, a depth and a colour.
pub fn vertex([x, y]: [u32; 2], depth: f32, color: u32) -> [f32; 8] {
    let [r, g, b, a] = color.to_le_bytes().map(|byte| f32::from(byte) / 255.0);
    [x as f32 / HALF - 1.0, y as f32 / HALF - 1.0, depth, 1.0, r, g, b, a]
}

/// A V#. Without a stride, `count` is in bytes.
pub fn buffer(address: GuestAddr, stride: u32, count: u32) -> [u32; 4] {
    let [low, high] = halves(address);
    [low, high | stride << 16, count, if stride == 0 { 3 << 28 } else { 1 << 28 } | 0x0101_4fac]
}

/// A T# for a flat surface.
pub fn texture(address: GuestAddr, surface: &Surface, format: u32) -> [u32; 8] {
    let (width, height) = (surface.width - 1, surface.height - 1);
    let kind = 9 << 28 | (surface.mode as u32) << 20 | 0xfac;
    [(address.0 >> 8) as u32, format << 20 | width << 30, width >> 2 | height << 14, kind, 0, 0, 0, 0]
}

impl Machine {
    /// Assembles a shader for waves of 32, in which `;` may part instructions, and puts it in memory.
    pub fn shader(&mut self, parts: &[&str]) -> GuestAddr {
        let mut assembler = Command::new("llvm-mc-19");
        assembler.args(["-triple=amdgcn", "-mcpu=gfx1013", "-filetype=obj", "-mattr=+wavefrontsize32"]);
        let mut child = assembler.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("llvm-mc-19 runs");
        let text = format!("{}\ns_endpgm\n", parts.join("\n").replace(';', "\n"));
        child.stdin.take().unwrap().write_all(text.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{text}");
        let word = |offset: usize| u32::read_from_prefix(&output.stdout[offset..]).unwrap().0 as usize;
        // The code is the third section of the ELF file, after the null one and the strings.
        let section = word(40) + 2 * 64;
        self.place(&output.stdout[word(section + 24)..][..word(section + 32)])
    }

    /// A stream that is ready to draw coloured vertices to target 0.
    pub fn scene(&mut self) -> Stream {
        let (vertex, pixel, mut stream) =
            (self.shader(&[PROLOGUE, FETCH, EXPORT]), self.shader(&[SHADE]), Stream::default());
        let state = [
            (VGT_SHADER_STAGES_EN, NGG | PASS_THROUGH),
            (VGT_GS_ONCHIP_CNTL, 30 | 10 << 11),
            (SPI_PS_IN_CONTROL, 1 << 15 | 1),
            (SPI_PS_INPUT_ENA, 0x8002),
            (SPI_PS_INPUT_ADDR, 0x8002),
            (SPI_SHADER_COL_FORMAT, 9),
            (CB_SHADER_MASK, 0xf),
            (CB_TARGET_MASK, 0xf),
            (PA_CL_CLIP_CNTL, 1 << 19),
        ];
        state.into_iter().for_each(|(register, value)| _ = stream.set(register, value));
        stream.set_all(PA_CL_VPORT_XSCALE.at(0), &[HALF, HALF, HALF, HALF, 1.0, 0.0].map(f32::to_bits));
        stream.program(SPI_SHADER_PGM_LO_ES, vertex).program(SPI_SHADER_PGM_LO_PS, pixel);
        // 32 vector registers, 16 dwords of user data, and for the primitive shader 2 KiB of LDS.
        for resources in [SPI_SHADER_PGM_RSRC1_PS, SPI_SHADER_PGM_RSRC1_HS, COMPUTE_PGM_RSRC1] {
            stream.set_all(resources, &[3, 16 << 1]);
        }
        stream.set_all(SPI_SHADER_PGM_RSRC1_GS, &[3, 16 << 1 | 4 << 19]);
        stream
    }

    /// The descriptor of some vertices.
    pub fn vertices(&mut self, vertices: &[[f32; 8]]) -> [u32; 4] {
        buffer(self.place(vertices.as_bytes()), 32, vertices.len() as u32)
    }

    /// Draws a rectangle.
    pub fn rectangle(&mut self, stream: &mut Stream, [left, top, right, bottom]: [u32; 4], depth: f32, color: u32) {
        let corners = [[left, top], [right, top], [left, bottom]].map(|corner| vertex(corner, depth, color));
        stream.set_all(SPI_SHADER_USER_DATA_GS.at(0), &self.vertices(&corners)).draw(17, 3);
    }
}

impl Stream {
    pub fn set_all(&mut self, first: Register, values: &[u32]) -> &mut Self {
        self.packet(Opcode::WRITE_DATA, &[&[0, first.0, 0], values])
    }

    pub fn program(&mut self, register: Register, code: GuestAddr) -> &mut Self {
        self.set(register, (code.0 >> 8) as u32)
    }

    pub fn draw(&mut self, topology: u32, count: u32) -> &mut Self {
        self.set(VGT_PRIMITIVE_TYPE, topology)
            .set(CB_COLOR_CONTROL, 0xcc_0010)
            .packet(Opcode::DRAW_INDEX_AUTO, &[&[count, 2]])
    }

    /// Runs one group of `threads`. `v0` and `v1` are a thread's place.
    pub fn dispatch(&mut self, code: GuestAddr, threads: [u32; 2], user_data: &[&[u32]]) -> &mut Self {
        self.program(COMPUTE_PGM_LO, code).set(COMPUTE_PGM_RSRC2, 16 << 1 | 1 << 11);
        self.set_all(COMPUTE_NUM_THREAD.at(0), &threads).set_all(COMPUTE_USER_DATA.at(0), &user_data.concat());
        self.packet(Opcode::DISPATCH_DIRECT, &[&[1, 1, 1, 1 << 15 | 1]])
    }

    /// Binds a target of 16-bit depths.
    pub fn depth_target(&mut self, address: GuestAddr, surface: &Surface) -> &mut Self {
        self.set(DB_Z_INFO, 1 | (surface.mode as u32) << 4).set(DB_Z_READ_BASE, (address.0 >> 8) as u32);
        self.set(DB_DEPTH_SIZE_XY, (surface.width - 1) | (surface.height - 1) << 16)
    }
}
