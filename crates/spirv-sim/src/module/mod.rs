//! A module, split into its instructions.

mod assemble;
mod literal;

use std::fmt::Write;

use rspirv::grammar::{self, INSTRUCTION_TABLE, OperandKind, OperandQuantifier};
use rspirv::spirv::{MAGIC_NUMBER, Op};
use rustc_hash::FxHashMap;

use crate::error::Result;
use crate::table::Table;
use crate::{Error, Fault, Site, limits};
pub(crate) use literal::integer;

const HEADER_WORDS: usize = 5;
/// How many operands of an instruction a message shows.
const SHOWN_OPERANDS: usize = 8;
/// How much of a string is read.
const STRING_WORDS: usize = 256;

type Grammar = &'static grammar::Instruction<'static>;

/// A result id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Id(pub u32);

impl From<Id> for u32 {
    fn from(it: Id) -> Self {
        it.0
    }
}

/// A SPIR-V module.
#[derive(Clone, Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    /// The first word of each instruction.
    starts: Vec<(u32, Grammar)>,
    definitions: Table<Id, usize>,
    /// For assembly: each instruction's line, and the ids that have a name in place of a number.
    lines: Vec<u32>,
    symbols: Table<Id, String>,
}

/// An instruction. A type or result that it lacks is id 0.
#[derive(Clone, Copy)]
pub(crate) struct Instruction<'m> {
    pub index: usize,
    pub op: Op,
    pub ty: Id,
    pub result: Id,
    /// The words after the type and the result.
    pub operands: &'m [u32],
}

impl<'m> Instruction<'m> {
    pub fn word(&self, operand: usize) -> Result<u32> {
        self.operands.get(operand).copied().ok_or_else(|| Fault::malformed("an operand is missing"))
    }

    pub fn id(&self, operand: usize) -> Result<Id> {
        self.word(operand).map(Id)
    }

    /// The operands from one on.
    pub fn rest(&self, first: usize) -> &'m [u32] {
        self.operands.get(first..).unwrap_or_default()
    }

    /// The same instruction without its first operands.
    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.rest(count), ..self }
    }

    /// A long string is cut short.
    pub fn string(&self, first: usize) -> String {
        let bytes = self.rest(first).iter().take(STRING_WORDS).flat_map(|word| word.to_le_bytes());
        String::from_utf8_lossy(&bytes.take_while(|&byte| byte != 0).collect::<Vec<_>>()).into_owned()
    }

    /// An operand that is one of an enumeration.
    pub fn choice<T>(&self, operand: usize, from_word: fn(u32) -> Option<T>) -> Result<T> {
        let word = self.word(operand)?;
        from_word(word).ok_or_else(|| Fault::malformed(format!("{word} is no value of its enumeration")))
    }
}

fn has(grammar: Grammar, kind: OperandKind) -> bool {
    grammar.operands.iter().take(2).any(|operand| operand.kind == kind)
}

impl Module {
    /// Reads a binary module of either byte order, or assembly in the syntax of `spirv-as`.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Fault::check_limit(bytes.len() as u64, limits::MODULE_BYTES, "bytes in a module")?;
        let (words, rest) = bytes.as_chunks::<4>();
        let orders = [u32::from_le_bytes, u32::from_be_bytes];
        match orders.into_iter().find(|read| words.first().is_some_and(|&word| read(word) == MAGIC_NUMBER)) {
            Some(_) if !rest.is_empty() => Err(Fault::malformed("its size is not a multiple of four bytes").into()),
            Some(read) => Self::from_words(words.iter().copied().map(read).collect()),
            None => match str::from_utf8(bytes) {
                Ok(text) if !text.contains('\0') => assemble::assemble(text)?.split(),
                _ => Err(Fault::malformed("it is not text, and does not start with SPIR-V's magic number").into()),
            },
        }
    }

    /// Reads a binary module.
    pub fn from_words(words: Vec<u32>) -> Result<Self, Error> {
        Fault::check_limit(4 * words.len() as u64, limits::MODULE_BYTES, "bytes in a module")?;
        if words.len() < HEADER_WORDS || words[0] != MAGIC_NUMBER {
            return Err(Fault::malformed("it has no header").into());
        }
        Self { words, ..Self::default() }.split()
    }

    /// The binary module.
    pub fn words(&self) -> &[u32] {
        &self.words
    }

    fn split(mut self) -> Result<Self, Error> {
        let mut grammars = FxHashMap::default();
        let mut start = HEADER_WORDS;
        while let Some(&first) = self.words.get(start) {
            let (length, opcode, index) = (first as usize >> 16, first & 0xffff, self.starts.len());
            let grammar = *grammars.entry(opcode).or_insert_with(|| INSTRUCTION_TABLE.lookup_opcode(opcode));
            let refuse = |what: &str| {
                let text = grammar.map_or(format!("opcode {opcode}"), |grammar| format!("Op{}", grammar.opname));
                let site = Site { text, word: start as u32, line: self.lines.get(index).copied() };
                Err(Error::at(site, Fault::malformed(what)))
            };
            let Some(grammar) = grammar else { return refuse("there is no such instruction") };
            if length <= grammar.operands.iter().filter(|it| it.quantifier == OperandQuantifier::One).count() {
                return refuse("an operand is missing");
            } else if start + length > self.words.len() {
                return refuse("the instruction runs past the end");
            }
            self.starts.push((start as u32, grammar));
            if has(grammar, OperandKind::IdResult) {
                let result = self.instruction(index).result;
                if !(1..self.words[3]).contains(&result.0) || self.definitions.insert(result, index).is_some() {
                    return Err(self.error(index, Fault::malformed("its id is out of range, or is defined twice")));
                }
            }
            start += length;
        }
        Ok(self)
    }

    pub(crate) fn instruction(&self, index: usize) -> Instruction<'_> {
        let (start, grammar) = (self.starts[index].0 as usize, self.starts[index].1);
        let mut operands = &self.words[start + 1..start + (self.words[start] as usize >> 16)];
        let [ty, result] = [OperandKind::IdResultType, OperandKind::IdResult]
            .map(|kind| Id(has(grammar, kind).then(|| operands.split_off_first()).flatten().map_or(0, |&id| id)));
        Instruction { index, op: grammar.opcode, ty, result, operands }
    }

    pub(crate) fn instructions(&self, first: usize) -> impl Iterator<Item = Instruction<'_>> {
        (first..self.starts.len()).map(|index| self.instruction(index))
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Instruction<'_>> {
        let index = self.definitions.get(id).ok_or_else(|| self.not_a(id, "defined"))?;
        Ok(self.instruction(*index))
    }

    pub(crate) fn not_a(&self, id: Id, what: &str) -> Fault {
        Fault::malformed(format!("{} is not {what}", self.spell(id)))
    }

    pub(crate) fn spell(&self, id: Id) -> String {
        self.symbols.get(id).map_or_else(|| format!("%{}", id.0), |symbol| format!("%{symbol}"))
    }

    pub(crate) fn site(&self, index: usize) -> Site {
        let (instruction, (word, grammar)) = (self.instruction(index), self.starts[index]);
        let mut text = format!("Op{}", grammar.opname);
        if instruction.result != Id(0) {
            text = format!("{} = {text}", self.spell(instruction.result));
        }
        let kinds = grammar.operands.iter().filter(|operand| operand.kind != OperandKind::IdResult);
        let repeated = grammar.operands.last().filter(|last| last.quantifier == OperandQuantifier::ZeroOrMore);
        let mut kinds = kinds.chain(repeated.into_iter().cycle()).map(|operand| operand.kind);
        let ty = has(grammar, OperandKind::IdResultType).then_some(&instruction.ty.0);
        for &word in ty.into_iter().chain(instruction.operands).take(SHOWN_OPERANDS) {
            use OperandKind::*;
            let _ = match kinds.next() {
                Some(IdResultType | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef) => {
                    write!(text, " {}", self.spell(Id(word)))
                }
                Some(LiteralString) => break,
                _ => write!(text, " {word}"),
            };
        }
        Site { text, word, line: self.lines.get(index).copied() }
    }

    pub(crate) fn error(&self, index: usize, fault: Fault) -> Error {
        Error::at(self.site(index), fault)
    }
}
