//! The text form. Dead nodes are left out, constants and inputs stand where they are used, and `~` marks a value
//! that varies by lane.

use std::fmt;

use super::{Exit, Function, Op, Type, Value};

impl Function {
    fn name(&self, value: Value) -> String {
        match (self[value].op, self[value].ty) {
            (Op::Const(bits), Type::Bool) => (bits != 0).to_string(),
            (Op::Const(bits), _) => format!("{bits:#x}"),
            (Op::Undef, _) => "undef".into(),
            (Op::Input(input), _) => format!("{input:?}"),
            _ => format!("%{}", value.0),
        }
    }
}

impl fmt::Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let live = self.live();
        for (id, block) in self.blocks.iter().enumerate() {
            writeln!(f, "block{id}: from {:?}", block.predecessors)?;
            for value in block.values().filter(|&value| live[value] && !self[value].op.floats()) {
                let node = &self[value];
                write!(f, "    ")?;
                if node.ty != Type::Void {
                    write!(f, "%{}: {}{:?} = ", value.0, if node.varying { "~" } else { "" }, node.ty)?;
                }
                match node.op {
                    Op::Alu(alu) => write!(f, "{alu:?}")?,
                    Op::Wave(wave) => write!(f, "{wave:?}")?,
                    op => write!(f, "{op:?}")?,
                }
                let args: Vec<_> = self.args(value).iter().map(|&arg| self.name(arg)).collect();
                writeln!(f, " {}", args.join(", "))?;
            }
            match block.exit {
                Exit::Return => writeln!(f, "    return")?,
                Exit::Jump(target) => writeln!(f, "    jump block{target}")?,
                Exit::Branch { condition, yes, no } => {
                    writeln!(f, "    branch {}, block{yes}, block{no}", self.name(condition))?;
                }
            }
        }
        Ok(())
    }
}
