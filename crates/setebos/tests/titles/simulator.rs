//! `setebos spirv sim`, `setebos gpu pointers`, and the simulator as a back end.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{command, folder, setebos};

/// Each invocation stores through the pointer at byte 8 of binding 0.
const MODULE: &str = r#"OpMemoryModel PhysicalStorageBuffer64 GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    %void = OpTypeVoid  %function = OpTypeFunction %void  %uint = OpTypeInt 32 0  %one = OpConstant %uint 1
    %target = OpTypePointer PhysicalStorageBuffer %uint  %block = OpTypeStruct %uint %target
    %to_block = OpTypePointer StorageBuffer %block  %table = OpVariable %to_block StorageBuffer
    %main = OpFunction %void None %function  %start = OpLabel
    %all = OpLoad %block %table  %pointer = OpCompositeExtract %target %all 1
    OpStore %pointer %one Aligned 4
    OpReturn  OpFunctionEnd"#;

fn file(name: &str, text: impl ToString) -> PathBuf {
    let path = folder("simulator").join(name);
    std::fs::write(&path, text.to_string()).unwrap();
    path
}

#[test]
fn the_manuals_input_file_gives_a_pointer_and_a_race() {
    let example = include_str!("../../../../docs/simulator.md").split("```json").nth(1).unwrap();
    let example = example.split("```").next().unwrap();
    let (module, input) = (file("store.spvasm", MODULE), file("two.json", example));
    let text = command(&[&"spirv", &"sim", &module, &"--input", &input]).exits(1).stdout;
    for line in [
        "pointer 0x100000000, from bytes 8..16 of table: writes 4 bytes at 0x100000000",
        "race at byte 0 of target",
        "invocation 0 of group [1, 0, 0] writes: `OpStore %pointer %one 2 4` at line 9",
        "bytes 0..4 of target: 0x1",
    ] {
        assert!(text.contains(line), "{text}");
    }
    let input = file("one.json", example.replace("[2, 1, 1]", "[1, 1, 1]"));
    let printed = command(&[&"spirv", &"sim", &module, &"--input", &input, &"--json"]).exits(0).stdout;
    let results: Value = serde_json::from_str(&printed).unwrap();
    let sources = json!([{"buffer": "table", "offset": 8, "bytes": 8, "shift": 0}]);
    assert_eq!(results["dispatches"][0]["pointers"][0]["sources"], sources);
    assert_eq!(results["written"], json!([{"buffer": "target", "offset": 0, "u32": [1]}]));

    command(&[&"spirv", &"sim", &module]).exits(2).says("at line 8").says("nothing is given for set 0, binding 0");
    command(&[&"spirv", &"sim", &module, &"--input", &file("new.json", r#"{"version": 2}"#)]).exits(2).says("version");
}

#[test]
fn a_job_runs_and_lists_its_pointers() {
    // At 0x2000000000, the commands: one thread of the shader at 0x2000000100, with 0x2000000200 as its user data.
    let commands = "AnYDwAcCAAABAAAAAQAAAAEAAAACdgLADAIAAAEAACAAAAAAAnYCwBICAAAP\
        AC8ABAAAAAJ2AsBAAgAAAAIAACAAAAACFQPAAQAAAAEAAAABAAAARQAAAA==";
    // `s_load_dwordx2 s[0:1], s[0:1], 0`, `v_mov_b32 v1, 7`, `global_store_dword v0, v1, s[0:1]`, `s_endpgm`.
    let code = "AAAE9AAAAPqHAgJ+AIBw3AABAAAAAIG/";
    let write = |address: &str, data: &str| json!({"write": {"address": address, "data": data}});
    let steps = [
        json!({"map": {"address": "0x2000000000", "size": 4096}}),
        write("0x2000000000", commands),
        write("0x2000000100", code),
        write("0x2000000200", "AAMAACAAAAA="),
        json!({"submit": {"queue": "compute", "address": "0x2000000000", "dwords": 22}}),
        json!({"expect": {"address": "0x2000000300", "type": "u32", "data": "BwAAAA=="}}),
    ];
    let job = file("job.json", json!({"version": 1, "steps": steps}));
    command(&[&"gpu", &"run", &"--backend", &"simulator", &"--subgroup", &"64", &"--races", &job]).exits(0);
    command(&[&"gpu", &"run", &"--backend", &"simulator", &"--subgroup", &"48", &job]).exits(2).says("32 or 64");
    command(&[&"gpu", &"run", &"--subgroup", &"64", &job]).exits(2).says("need --backend simulator");
    let listed = "shader 0: compute at 0x2000000100
  memory 0x2000000200, from 6 bytes at user data 0: reads 8 bytes at 0x2000000200
  memory 0x2000000300, from 8 bytes at 0x2000000200: writes 4 bytes at 0x2000000300\n";
    assert_eq!(command(&[&"gpu", &"pointers", &job]).exits(0).stdout, listed);
    let listed: Value =
        serde_json::from_str(&command(&[&"gpu", &"pointers", &job, &"--json"]).exits(0).stdout).unwrap();
    assert_eq!(listed[1]["stored"], json!([{"in": "memory", "address": "0x2000000200", "bytes": 8, "shift": 0}]));
}

#[test]
fn a_job_fails_even_if_nobody_reads_the_verdict() {
    let steps = [
        json!({"map": {"address": "0x2000000000", "size": 4096}}),
        json!({"expect": {"address": "0x2000000000", "type": "u32", "data": "BwAAAA=="}}),
    ];
    let job = file("wrong.json", json!({"version": 1, "steps": steps}));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = setebos().args(["gpu", "run", "--backend", "simulator"]).arg(job).stdout(writer).output().unwrap();
    assert_eq!(run.status.code(), Some(1), "{}", String::from_utf8_lossy(&run.stderr));
}
