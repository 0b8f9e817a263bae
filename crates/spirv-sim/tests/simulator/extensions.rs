//! Cooperative matrices, tensors and graphs.

use serde_json::json;
use setebos_spirv_sim::Module;

use crate::tools::{assembly, run, zeros};

#[test]
fn cooperative_matrices_multiply() {
    let declarations =
        "%subgroup = OpConstant %uint 3\n%matrix = OpTypeCooperativeMatrixKHR %uint %subgroup %two %two %zero
        %ones = OpConstantComposite %matrix %one";
    let body = "%rows = OpCooperativeMatrixLoadKHR %matrix %first %zero %two
        %columns = OpCooperativeMatrixLoadKHR %matrix %first %one %two
        %product = OpCooperativeMatrixMulAddKHR %matrix %rows %columns %ones
        OpCooperativeMatrixStoreKHR %first %product %zero %subgroup";
    let mut script = zeros(1);
    script["buffers"]["memory"]["data"] = json!([{"u32": [1, 2, 3, 4]}]);
    let module = Module::parse(assembly("", declarations, body).as_bytes()).unwrap();
    assert_eq!(run(&module, script).words("memory", 5), [6, 12, 3, 12, 26]);
}

#[test]
fn a_tensor_is_read_along_its_last_axis() {
    let declarations = "%tensor = OpTypeTensorARM %uint %two\n%to_tensor = OpTypePointer UniformConstant %tensor
        %variable = OpVariable %to_tensor UniformConstant\n%pair = OpTypeArray %uint %two\n%nine = OpConstant %uint 9
        %from = OpConstantComposite %pair %one %two\n%to = OpConstantComposite %pair %zero %one";
    let body = "%it = OpLoad %tensor %variable\n%read = OpTensorReadARM %pair %it %from OutOfBoundsValueARM %nine
        OpTensorWriteARM %it %to %read";
    let script = json!({
        "buffers": {"tensor": {"data": [{"u32": [1, 2, 3, 4, 5, 6]}]}},
        "dispatches": [{"bindings": [{"binding": 1, "buffer": "tensor", "tensor": [2, 3]}]}],
    });
    let module = Module::parse(assembly("OpDecorate %variable Binding 1", declarations, body).as_bytes()).unwrap();
    assert_eq!(run(&module, script).words("tensor", 6), [1, 6, 9, 4, 5, 6]);
}

#[test]
fn a_graph_convolves() {
    let text = "%tosa = OpExtInstImport \"TOSA.001000.1\"\nOpDecorate %out Binding 1
        %uint = OpTypeInt 32 0\n%float = OpTypeFloat 32\n%bool = OpTypeBool\n%no = OpConstantFalse %bool
        %n0 = OpConstant %uint 0\n%n1 = OpConstant %uint 1\n%n2 = OpConstant %uint 2\n%n4 = OpConstant %uint 4
        %f0 = OpConstant %float 0\n%half = OpConstant %float 0.5
        %rank1 = OpTypeArray %uint %n1\n%rank4 = OpTypeArray %uint %n4
        %s1 = OpConstantComposite %rank1 %n1\n%s2 = OpConstantComposite %rank1 %n2\n%s4 = OpConstantComposite %rank1 %n4
        %square = OpConstantComposite %rank4 %n1 %n2 %n2 %n1\n%image = OpTypeTensorARM %float %n4 %square
        %scalar = OpTypeTensorARM %float %n1 %s1\n%pair = OpTypeTensorARM %uint %n1 %s2
        %four = OpTypeTensorARM %uint %n1 %s4
        %pad = OpConstantComposite %four %n0 %n1 %n1 %n0\n%ones = OpConstantComposite %pair %n1 %n1
        %bias = OpConstantComposite %scalar %half\n%zero = OpConstantComposite %scalar %f0
        %weights = OpGraphConstantARM %image 5\n%pointer = OpTypePointer UniformConstant %image
        %in = OpVariable %pointer UniformConstant\n%out = OpVariable %pointer UniformConstant
        %type = OpTypeGraphARM 1 %image %image\nOpGraphEntryPointARM %graph \"main\" %in %out
        %graph = OpGraphARM %type\n%x = OpGraphInputARM %image %n0
        %y = OpExtInst %image %tosa CONV2D %pad %ones %ones %n2 %no %x %weights %bias %zero %zero
        OpGraphSetOutputARM %y %n0\nOpGraphEndARM";
    let script = json!({
        "buffers": {"in": {"data": [{"f32": [1, 2, 3, 4]}]}, "out": {"size": 16}},
        "dispatches": [{
            "bindings": [{"buffer": "in"}, {"binding": 1, "buffer": "out"}],
            "graph_constants": {"5": {"data": [{"f32": [1, 10, 100, 1000]}]}},
        }],
    });
    assert_eq!(run(&Module::parse(text.as_bytes()).unwrap(), script).floats("out", 4), [3010.5, 4321.5, 30.5, 43.5]);
}
