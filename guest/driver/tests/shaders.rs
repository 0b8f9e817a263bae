//! The shader toolchain's output has a header that describes its code.

use setebos_guest::{Build, ShaderStage, compile_shader, root};

struct Shader(Vec<u32>);

impl Shader {
    fn compile(stage: ShaderStage) -> Self {
        let bytes = compile_shader(stage, root().join("tests/shaders/lit.c")).unwrap();
        Self(bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect())
    }

    fn table(&self, field: usize) -> &[u32] {
        &self.0[field + self.0[field] as usize / 4..]
    }

    fn context(&self, register: u32) -> u32 {
        self.table(6).chunks(2).take(self.0[22] as usize >> 24).find(|pair| pair[0] == register).unwrap()[1]
    }

    fn mnemonics(&self, wave64: bool) -> Vec<&'static str> {
        let mut code = &self.0[self.0[16] as usize / 4..];
        assert_eq!(4 * code.len(), self.0[17] as usize);
        let next = || {
            let instruction = setebos_rdna2::decode(code, wave64).ok()?;
            code = &code[instruction.dwords.into()..];
            Some(instruction.opcode.name.as_str())
        };
        std::iter::from_fn(next).collect()
    }
}

#[test]
fn a_vertex_shader_declares_its_parameters() {
    let shader = Shader::compile(ShaderStage::Vertex);
    assert_eq!(shader.context(0x1b1), 2);
    assert_eq!(shader.table(14)[..2], [0, 0x101]);
    assert!(shader.mnemonics(true).contains(&"s_sendmsg"));
}

#[test]
fn a_pixel_shader_declares_its_inputs_and_that_it_kills() {
    let shader = Shader::compile(ShaderStage::Pixel);
    assert_eq!([0x1b3, 0x1b6, 0x1c5, 0x203].map(|register| shader.context(register)), [0x102, 0x8002, 9, 0x50]);
    assert_eq!(shader.table(12)[..2], [0, 1 | 1 << 22]);
    assert!(shader.mnemonics(false).contains(&"image_sample"));
}

#[test]
fn a_missing_entry_point_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let source = folder.path().join("empty.c");
    std::fs::write(&source, "").unwrap();
    let error = compile_shader(ShaderStage::Pixel, source).unwrap_err();
    assert!(error.to_string().contains("lacks pixel_main"), "{error:#}");
}

#[test]
fn a_symbol_that_c_cannot_spell_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let error = Build::title("title").embed("my-shader_pixel", [0]).build_native(&folder).unwrap_err();
    assert!(error.to_string().contains("\"my-shader_pixel\" cannot be"), "{error:#}");
}
