//! What a plan asks the renderer for.

use setebos_abi::GuestAddr;
use setebos_shader::*;

use crate::tools::assemble;

const WAVE: WaveSize = WaveSize::Wave32;

/// Memory from address 0, and a record of the requests.
#[derive(Default)]
struct Recorder {
    memory: Vec<u32>,
    buffers: Vec<(u64, u64, bool)>,
    images: Vec<[u32; 8]>,
    pointers: Vec<u64>,
}

impl Memory for Recorder {
    fn read(&mut self, address: GuestAddr, words: &mut [u32]) -> bool {
        self.memory.as_slice().read(address, words)
    }
}

impl Binder for Recorder {
    fn buffer(&mut self, request: BufferRequest) -> (DeviceAddress, u64) {
        self.buffers.push((request.address.0, request.size, request.written));
        (DeviceAddress(request.address.0), request.size)
    }

    fn image(&mut self, descriptor: &[u32; 8], usage: ImageUse) -> ImageBinding {
        self.images.push(*descriptor);
        ImageBinding {
            index: 1,
            class: ImageClass {
                dimension: usage.dimension,
                number: NumberType::Float,
                swizzle: ImageClass::IDENTITY,
                packing: None,
            },
        }
    }

    fn sampler(&mut self, _: &[u32; 4], _: bool) -> u32 {
        1
    }

    fn pointer(&mut self, address: GuestAddr) {
        self.pointers.push(address.0);
    }
}

fn evaluate(text: &str, user_data: &[u32], memory: &[u32]) -> (Recorder, Key, Module) {
    let program = Program::from_words(&assemble(text, WAVE), &Stage::roomy_compute(WAVE)).unwrap();
    let (mut recorder, mut out) = (Recorder { memory: memory.to_vec(), ..Recorder::default() }, Evaluation::default());
    program.plan().evaluate(user_data, GuestAddr(0), &mut recorder, &mut out);
    recorder.buffers.sort_unstable();
    (recorder, out.key().clone(), program.translate(out.key(), &Features::default()).unwrap())
}

#[test]
fn descriptors_are_followed_and_only_the_constants_in_use_are_asked_for() {
    let text = "s_load_dwordx8 s[20:27], s[0:1], 16; s_buffer_load_dword s28, s[20:23], 40; v_mov_b32 v1, s28
        buffer_store_dword v1, v0, s[24:27], 0 offen; s_endpgm";
    let table = |address| [0, 0, 0, 0, address, 0, 0x1_0000, 0, 0x9000, 0, 256, 0x3101_4fac];
    let (requests, key, module) = evaluate(text, &[0, 0], &table(0x5000));
    assert_eq!(requests.buffers, [(0x5000, 44, false), (0x9000, 256, true)]);
    assert!(!module.uses_globals);
    assert_eq!(evaluate(text, &[0, 0], &table(0x7000)).1, key, "a key holds no address");
    assert!(evaluate(text, &[0x1000, 0], &table(0x5000)).0.buffers.is_empty(), "an unmapped table gives null buffers");
}

#[test]
fn a_pointer_goes_through_the_page_table_and_is_hinted() {
    let (requests, _, module) = evaluate("global_store_dword v0, v0, s[2:3]; s_endpgm", &[0, 0, 0x40, 2], &[]);
    assert_eq!((requests.pointers, module.writes_pages, module.reads_pages), (vec![0x2_0000_0040], true, false));
}

#[test]
fn an_image_that_a_lane_picks_is_looked_up_by_content() {
    let text = "v_readfirstlane_b32 s20, v0; s_load_dwordx8 s[24:31], s[0:1], s20
        image_store v0, v0, s[24:31] dmask:1 dim:SQ_RSRC_IMG_1D; s_endpgm";
    let (requests, _, module) = evaluate(text, &[], &[]);
    assert!(requests.images.is_empty() && module.looks_up_descriptors);
}

#[test]
fn a_fetch_shader_is_found_through_the_user_data() {
    let mut memory = assemble("s_swappc_b64 s[30:31], s[10:11]; exp pos0 v1, v1, v1, v1 done; s_endpgm", WAVE);
    memory.resize(64, 0);
    memory.extend(assemble("buffer_load_format_x v1, v5, s[12:15], 0 idxen; s_setpc_b64 s[30:31]", WAVE));
    let source = Source { memory: &mut memory.as_slice(), entry: GuestAddr(0), user_data: &[0, 0, 256, 0] };
    let program = Program::new(source, &Stage::roomy_vertex(WAVE)).unwrap();
    assert_eq!(program.call_user_data(), 0b1100);
    assert_eq!(program.code(), [GuestAddr(0)..GuestAddr(16), GuestAddr(256)..GuestAddr(268)]);
}

#[test]
fn a_jump_through_an_address_register_ties_the_program_to_that_address() {
    for (jump, index) in [("s_load_dwordx2 s[2:3], s[0:1], 0; s_setpc_b64 s[2:3]", 32), ("s_setpc_b64 s[6:7]", 34)] {
        let mut memory = assemble(jump, WAVE);
        memory.resize(62, 0);
        memory.extend([256, 0].into_iter().chain(assemble("exp pos0 v1, v1, v1, v1 done; s_endpgm", WAVE)));
        let user_data = [&[0; 32][..], &[248, 0, 256, 0]].concat();
        let source = Source { memory: &mut memory.as_slice(), entry: GuestAddr(0), user_data: &user_data };
        let program = Program::new(source, &Stage::roomy_vertex(WAVE)).unwrap();
        assert_eq!(program.call_user_data(), 0b11 << index);
        assert_eq!(program.code().last().unwrap().end, GuestAddr(268));
    }
}
