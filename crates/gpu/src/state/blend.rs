//! Blending and logic operations.

use serde::{Deserialize, Serialize};

use crate::registers::*;
use crate::{Error, field, flag};

/// What a colour is multiplied by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum BlendFactor {
    Zero,
    One,
    SourceColor,
    InverseSourceColor,
    SourceAlpha,
    InverseSourceAlpha,
    TargetAlpha,
    InverseTargetAlpha,
    TargetColor,
    InverseTargetColor,
    SourceAlphaSaturate,
    ConstantColor,
    InverseConstantColor,
    SecondColor,
    InverseSecondColor,
    SecondAlpha,
    InverseSecondAlpha,
    ConstantAlpha,
    InverseConstantAlpha,
}

/// How the two products combine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
#[allow(missing_docs, reason = "the names are the definitions")]
pub enum BlendOperation {
    Add,
    Subtract,
    Min,
    Max,
    ReverseSubtract,
}

/// How colour, or alpha, is blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct BlendFormula {
    /// The factor of the shader's value.
    pub source: BlendFactor,
    /// The factor of the target's value.
    pub target: BlendFactor,
    /// How they combine.
    pub operation: BlendOperation,
}

impl BlendFormula {
    fn read(bits: u32) -> Result<Self, Error> {
        use BlendFactor::*;
        use BlendOperation::*;
        let factor = |value: u32| {
            let low = [Zero, One, SourceColor, InverseSourceColor, SourceAlpha, InverseSourceAlpha, TargetAlpha];
            let middle = [InverseTargetAlpha, TargetColor, InverseTargetColor, SourceAlphaSaturate, SourceAlpha];
            let high = [InverseSourceAlpha, ConstantColor, InverseConstantColor, SecondColor, InverseSecondColor];
            let last = [SecondAlpha, InverseSecondAlpha, ConstantAlpha, InverseConstantAlpha];
            let mut all = low.into_iter().chain(middle).chain(high).chain(last);
            all.nth(value as usize).ok_or(Error::Reserved("blend factor", value))
        };
        let operation = field(bits, 5, 3);
        let operation = [Add, Subtract, Min, Max, ReverseSubtract]
            .get(operation as usize)
            .ok_or(Error::Reserved("blend operation", operation))?;
        // Two values of the source's factor set the target's too.
        let target = match field(bits, 0, 5) {
            11 => InverseSourceAlpha,
            12 => SourceAlpha,
            _ => factor(field(bits, 8, 5))?,
        };
        Ok(Self { source: factor(field(bits, 0, 5))?, target, operation: *operation })
    }

    fn uses_second_source(&self) -> bool {
        use BlendFactor::*;
        [self.source, self.target]
            .iter()
            .any(|factor| matches!(factor, SecondColor | InverseSecondColor | SecondAlpha | InverseSecondAlpha))
    }
}

/// How one target is blended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct Blend {
    /// For red, green and blue.
    pub color: BlendFormula,
    /// For alpha.
    pub alpha: BlendFormula,
}

/// How the shader's colours meet the targets'.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Blending {
    /// By slot. `None` replaces the target's value.
    pub targets: [Option<Blend>; 8],
    /// The constant colour.
    pub constant: [f32; 4],
    /// The truth table of a logic operation other than a copy. Bit `2 * source + target` is the result.
    pub logic: Option<u8>,
}

impl Blending {
    /// Reads the registers.
    pub fn read(registers: &Registers) -> Result<Self, Error> {
        let mut targets = [None; 8];
        for (target, &control) in targets.iter_mut().zip(registers.slice(CB_BLEND_CONTROL)) {
            if flag(control, 30) {
                let color = BlendFormula::read(control)?;
                let alpha = if flag(control, 29) { BlendFormula::read(control >> 16)? } else { color };
                *target = Some(Blend { color, alpha });
            }
        }
        let logic = field(registers[CB_COLOR_CONTROL], 16, 4) as u8;
        let constant = std::array::from_fn(|index| registers.float(CB_BLEND_CONSTANT.at(index)));
        Ok(Self { targets, constant, logic: (logic != 0b1100).then_some(logic) })
    }

    /// Whether the shader's second colour is a factor for target 0.
    pub fn dual_source(&self) -> bool {
        self.targets[0].is_some_and(|blend| blend.color.uses_second_source() || blend.alpha.uses_second_source())
    }
}
