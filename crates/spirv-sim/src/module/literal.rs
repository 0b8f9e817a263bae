//! The numbers and named values of assembly.

use rspirv::grammar::OperandKind;
use rspirv::spirv;

use crate::float;

/// A decimal or hexadecimal integer that fits in `bits`, with or without a sign. It is sign-extended.
pub(crate) fn integer(text: &str, bits: u8) -> Option<u64> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let magnitude = match digits.strip_prefix("0x").or(digits.strip_prefix("0X")) {
        Some(digits) => u64::from_str_radix(digits, 16).ok()?,
        None => digits.parse().ok()?,
    };
    let fits = if negative { u128::from(magnitude) <= 1 << (bits - 1) } else { u128::from(magnitude) < 1 << bits };
    fits.then_some(if negative { magnitude.wrapping_neg() } else { magnitude })
}

/// The bits of a float. In hexadecimal, the exponent after the last finite one spells infinities and NaNs.
pub(super) fn real(text: &str, bits: u8) -> Option<u64> {
    let (negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
    let Some(digits) = digits.strip_prefix("0x") else {
        return if bits == 32 {
            text.parse::<f32>().ok().map(|value| value.to_bits().into())
        } else {
            text.parse().ok().map(|value| float::encode(bits, value))
        };
    };
    let (mantissa, exponent) = digits.split_once(['p', 'P'])?;
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let mantissa = u64::from_str_radix(&format!("{whole}{fraction}"), 16).ok()? as f64;
    let (mantissa, exponent) = (float::scale(mantissa, -4 * fraction.len().min(999) as i64), exponent.parse().ok()?);
    let shape = float::Shape::of(bits);
    let magnitude = if exponent == shape.bias() + 1 && (1.0..2.0).contains(&mantissa) {
        shape.infinity() | float::scale(mantissa - 1.0, shape.mantissa.into()) as u64
    } else {
        float::encode(bits, float::scale(mantissa, exponent))
    };
    Some(magnitude | u64::from(negative) << (bits - 1))
}

/// Whether a name such as `NonPrivatePointer` is that of a flag such as `NON_PRIVATE_POINTER`.
fn is_flag(name: &str, flag: &str) -> bool {
    let letters = |text: &str| text.replace('_', "").to_ascii_uppercase();
    let (name, flag) = (letters(name), letters(flag));
    name == flag || name.strip_suffix("KHR") == Some(&flag)
}

macro_rules! enumerations {
    (values: $($value:ident)*; masks: $($mask:ident)*;) => {
        /// Whether operands of a kind are written by name.
        pub(super) fn is_named(kind: OperandKind) -> bool {
            matches!(kind, $(OperandKind::$value)|* | $(OperandKind::$mask)|*)
        }

        /// The value of a name, or of flags with `|` between them.
        pub(super) fn named(kind: OperandKind, text: &str) -> Option<u32> {
            match kind {
                // Rust's names cannot start with a digit, so a dimension's has a prefix.
                OperandKind::Dim if !text.starts_with("Dim") => named(kind, &format!("Dim{text}")).or_else(|| {
                    text.parse::<spirv::Dim>().ok().map(|dim| dim as u32)
                }),
                $(OperandKind::$value => text.parse::<spirv::$value>().ok().map(|value| value as u32),)*
                $(OperandKind::$mask => text.split('|').try_fold(0, |bits, name| {
                    let flag = spirv::$mask::all().iter_names().find(|(flag, _)| is_flag(name, flag));
                    let none = name.starts_with("None").then_some(0);
                    Some(bits | flag.map(|(_, flag)| flag.bits()).or(none)?)
                }),)*
                _ => None,
            }
        }
    };
}

enumerations! {
    values: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass Dim
        SamplerAddressingMode SamplerFilterMode ImageFormat FPRoundingMode LinkageType AccessQualifier
        FunctionParameterAttribute Decoration BuiltIn GroupOperation Capability PackedVectorFormat FPEncoding;
    masks: ImageOperands FPFastMathMode SelectionControl LoopControl FunctionControl MemoryAccess
        RawAccessChainOperands CooperativeMatrixOperands TensorOperands;
}

/// The kind of the named value that follows a decoration.
pub(super) fn parameter_of(decoration: &str) -> Option<OperandKind> {
    Some(match decoration {
        "BuiltIn" => OperandKind::BuiltIn,
        "FPRoundingMode" => OperandKind::FPRoundingMode,
        "FPFastMathMode" => OperandKind::FPFastMathMode,
        "FuncParamAttr" => OperandKind::FunctionParameterAttribute,
        "LinkageAttributes" => OperandKind::LinkageType,
        _ => return None,
    })
}
