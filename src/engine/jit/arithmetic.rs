//! Checked arithmetic in Cranelift, to agree with `Operation::apply`.
//!
//! `iadd` wraps, and `sdiv` and `srem` kill the process on bad operands, so each has its guard.

use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{InstBuilder, MemFlagsData, Value, types};

use super::translate::Translator;
use crate::model::{Arithmetic, Lack, Operation, Site};

impl Translator<'_> {
    /// `known` is the right operand, if it is a constant.
    pub(super) fn apply(
        &mut self,
        operation: Operation,
        operands: [Value; 2],
        known: Option<i64>,
        site: Site,
    ) -> Value {
        let [left, right] = operands;
        let fault_if = |this: &mut Self, flag| this.fault_if(flag, (operation, site), operands);
        match operation {
            Operation::Integer(operator) => self.integer(operator, operands, known, fault_if),
            Operation::Abs => {
                let is_least = self.equals(left, i64::MIN);
                fault_if(self, is_least);
                self.builder.ins().iabs(left)
            }
            Operation::Require(lack) => {
                let is_lacking = match lack {
                    Lack::Index => {
                        let zero = self.constant(0);
                        let length = self.builder.ins().smax(right, zero);
                        self.builder.ins().icmp(IntCC::UnsignedGreaterThanOrEqual, left, length)
                    }
                    Lack::Key | Lack::Value | Lack::Room => self.equals(right, 0),
                };
                fault_if(self, is_lacking);
                self.constant(0)
            }
            Operation::Min => self.builder.ins().smin(left, right),
            Operation::Max => self.builder.ins().smax(left, right),
            _ => {
                let result = self.float(operation, operands);
                let size = self.builder.ins().fabs(result);
                let largest = self.builder.ins().f64const(f64::MAX);
                let is_improper =
                    self.builder.ins().fcmp(FloatCC::UnorderedOrGreaterThan, size, largest);
                fault_if(self, is_improper);
                let bits = self.builder.ins().bitcast(types::I64, MemFlagsData::new(), result);
                let (is_negative_zero, zero) = (self.equals(bits, i64::MIN), self.constant(0));
                self.builder.ins().select(is_negative_zero, zero, bits)
            }
        }
    }

    fn integer(
        &mut self,
        operator: Arithmetic,
        [left, right]: [Value; 2],
        known: Option<i64>,
        fault_if: impl Fn(&mut Self, Value),
    ) -> Value {
        let (result, overflows) = match operator {
            Arithmetic::BitOr => return self.builder.ins().bor(left, right),
            Arithmetic::BitXor => return self.builder.ins().bxor(left, right),
            Arithmetic::BitAnd => return self.builder.ins().band(left, right),
            Arithmetic::Add => self.builder.ins().sadd_overflow(left, right),
            Arithmetic::Subtract => self.builder.ins().ssub_overflow(left, right),
            Arithmetic::Multiply => self.builder.ins().smul_overflow(left, right),
            Arithmetic::ShiftLeft | Arithmetic::ShiftRight => {
                if !known.is_some_and(|bits| (0..64).contains(&bits)) {
                    let is_too_far =
                        self.builder.ins().icmp_imm_u(IntCC::UnsignedGreaterThan, right, 63);
                    fault_if(self, is_too_far);
                }
                if operator == Arithmetic::ShiftRight {
                    return self.builder.ins().sshr(left, right);
                }
                let shifted = self.builder.ins().ishl(left, right);
                let back = self.builder.ins().sshr(shifted, right);
                (shifted, self.builder.ins().icmp(IntCC::NotEqual, back, left))
            }
            Arithmetic::Divide | Arithmetic::Remainder => {
                let mut divisor = right;
                if known.is_none_or(|word| word <= 0) {
                    let (mut is_bad, is_minus_one) =
                        (self.equals(right, 0), self.equals(right, -1));
                    if operator == Arithmetic::Divide {
                        let is_least = self.equals(left, i64::MIN);
                        let overflows = self.builder.ins().band(is_least, is_minus_one);
                        is_bad = self.builder.ins().bor(is_bad, overflows);
                    } else {
                        // Any remainder by -1 is 0, as it is by 1, which no processor minds.
                        let one = self.constant(1);
                        divisor = self.builder.ins().select(is_minus_one, one, right);
                    }
                    fault_if(self, is_bad);
                }
                return match operator {
                    Arithmetic::Divide => self.builder.ins().sdiv(left, divisor),
                    _ => self.builder.ins().srem(left, divisor),
                };
            }
        };
        fault_if(self, overflows);
        result
    }

    fn float(&mut self, operation: Operation, operands: [Value; 2]) -> Value {
        let [x, y] = operands.map(|word| match operation {
            Operation::ToFloat => self.builder.ins().fcvt_from_sint(types::F64, word),
            _ => self.as_float(word),
        });
        let instruction = self.builder.ins();
        match operation {
            Operation::Float(Arithmetic::Add) => instruction.fadd(x, y),
            Operation::Float(Arithmetic::Subtract) => instruction.fsub(x, y),
            Operation::Float(Arithmetic::Multiply) => instruction.fmul(x, y),
            Operation::Float(Arithmetic::Divide) | Operation::ToFloat => instruction.fdiv(x, y),
            Operation::FloatAbs => instruction.fabs(x),
            Operation::FloatMin => instruction.fmin(x, y),
            Operation::FloatMax => instruction.fmax(x, y),
            Operation::Sqrt => instruction.sqrt(x),
            _ => instruction.f64const(f64::NAN),
        }
    }

    pub(super) fn as_float(&mut self, word: Value) -> Value {
        self.builder.ins().bitcast(types::F64, MemFlagsData::new(), word)
    }

    fn equals(&mut self, value: Value, word: i64) -> Value {
        self.builder.ins().icmp_imm_s(IntCC::Equal, value, word)
    }
}
