//! A DBC file's messages as events, whose fields are expressions over a frame's bytes.

mod j1939;

use std::ops::Range;
use std::sync::Arc;

use can_dbc::{
    AttributeValue, ByteOrder, Dbc, DbcError, Message, MessageId, MultiplexIndicator, Signal,
    SignalExtendedValueType, ValueType,
};
use regex::Regex;

use super::build;
use crate::diagnostic::{Code, Span};
use crate::syntax::{
    Arithmetic, Comparison, Event, Expression, ExpressionKind, Field, Literal, Logic, NO_VALUE,
    Name, NamedValue, Node, Operator, Type,
};
use crate::text::{Input, number};

const UNREADABLE: Code = Code::error("E0710");
const LEFT_OUT: Code = Code::warning("W0710");

/// Where Vector's editor keeps the signals that belong to no message.
const UNASSIGNED: &str = "VECTOR__INDEPENDENT_SIG_MSG";

pub(crate) fn events(input: &mut Input) -> Vec<Node<Event>> {
    let (source, text) = input.text();
    let dbc = match Dbc::try_from(format!("{text}\n").as_str()) {
        Ok(dbc) => dbc,
        Err(error) => {
            let span = Span::new(source, error_range(&error, &text));
            let problem = UNREADABLE.at(span, "this is not a DBC file that tspec can read");
            let problem = match error {
                DbcError::Pest(_) => problem.here("reading stopped here"),
                other => problem.note(other.to_string()),
            };
            input.diagnostics.push(problem.hint("repair the line, or export the file again"));
            return Vec::new();
        }
    };
    let warn = |span, message: &str, hint: &str| LEFT_OUT.at(span, message).hint(hint);
    if dbc.messages.is_empty() {
        let (span, hint) = (Span::new(source, 0..0), "export the database with its `BO_` lines");
        input.diagnostics.push(warn(span, "this DBC file has no messages", hint));
    }
    let groups = j1939::Groups::of(&dbc);
    // The parser keeps no places, but it keeps the order in which the names stand.
    let names =
        Regex::new(r"(?m)^\s*(?:BO_[ \t]+(\d+)|SG_)[ \t]+(\w+)").expect("the pattern is valid");
    let mut names =
        names.captures_iter(&text).filter_map(|found| Some((found.get(2)?, found.get(1))));
    let mut find = |name: &str| match names.find(|(found, _)| found.as_str() == name) {
        Some((found, id)) => {
            (Span::new(source, found.range()), id.and_then(|id| id.as_str().parse().ok()))
        }
        None => (Span::new(source, 0..0), None),
    };
    let mut events = Vec::new();
    for message in dbc.messages.iter().filter(|message| message.name != UNASSIGNED) {
        let ((span, written_id), mut fields) = (find(&message.name), Vec::new());
        let mut value_tables = Vec::new();
        for signal in &message.signals {
            let builder = Builder { dbc: &dbc, message, span: find(&signal.name).0 };
            match builder.field(signal) {
                Ok(field) => {
                    value_tables.extend(builder.value_table(signal).map(|it| (fields.len(), it)));
                    fields.push(field);
                }
                Err(reason) => input.diagnostics.push(
                    LEFT_OUT
                        .at(builder.span, format!("the signal `{}` is left out", signal.name))
                        .here(reason)
                        .hint(
                            "repair it in the DBC file, or compute it from `byte(n)` in an event",
                        ),
                ),
            }
        }
        let of_group = groups.condition(message, span);
        let addresses = j1939::ADDRESSES.into_iter().filter(|_| of_group.is_some());
        let bus = ("bus", "String", "The bus that the frame came on.");
        for (name, declared, doc) in addresses.map(|(name, _, doc)| (name, "Int", doc)).chain([bus])
        {
            if fields.iter().all(|field| field.kind.name.text != name) {
                // It reads the frame's field of that name.
                let field = build::field(Name::new(name, span), build::named_type(declared, span));
                fields.push(Node { doc: Some(doc.to_owned()), ..field });
            }
        }
        if let (MessageId::Standard(_), Some(id @ 0x2000_0000..)) = (message.id, written_id) {
            input.diagnostics.push(warn(
                span,
                &format!(
                    "`{}` can match no frame: its id, {id:#X}, has over 29 bits",
                    message.name
                ),
                "give it the id of its frames, plus 0x80000000 if they are extended",
            ));
        }
        let condition =
            of_group.or_else(|| Some(Builder { dbc: &dbc, message, span }.condition(written_id)));
        let name = string(dbc.message_attribute(message.id, "SystemMessageLongSymbol"));
        let name = Name::new(name.unwrap_or(&message.name), span);
        let facts = crate::syntax::Message { value_tables, ..facts(&dbc, message, written_id) };
        let event = Event { name, fields, condition, message: Some(facts) };
        let doc = dbc.message_comment(message.id).map(str::to_owned);
        events.push(Node { doc, kind: event, span });
    }
    events
}

/// What `for m in messages` can read.
fn facts(dbc: &Dbc, message: &Message, written_id: Option<i64>) -> crate::syntax::Message {
    const CYCLE_TIME: &str = "GenMsgCycleTime";
    let stated = dbc.message_attribute(message.id, CYCLE_TIME);
    let milliseconds = match stated.or(dbc.attribute_default(CYCLE_TIME)) {
        Some(&AttributeValue::Uint(number)) => number as f64,
        Some(&AttributeValue::Int(number)) => number as f64,
        Some(&AttributeValue::Double(number)) => number,
        Some(AttributeValue::String(text)) => text.trim().parse().unwrap_or(0.0),
        None => 0.0,
    };
    crate::syntax::Message {
        id: match message.id {
            MessageId::Standard(id) => written_id.unwrap_or(id.into()),
            MessageId::Extended(id) => id.into(),
        },
        cycle_time: (milliseconds.max(0.0) * 1e6).round() as i64,
        sender: message.transmitter.clone().unwrap_or_default(),
        value_tables: Vec::new(),
    }
}

fn string(value: Option<&AttributeValue>) -> Option<&str> {
    match value? {
        AttributeValue::String(text) if !text.is_empty() => Some(text),
        _ => None,
    }
}

/// The rest of the line on which the parser stopped.
fn error_range(error: &DbcError, text: &str) -> Range<usize> {
    let DbcError::Pest(error) = error else { return 0..0 };
    // The position's type belongs to a crate that is no dependency; its first number is the offset.
    let place = format!("{:?}", error.location);
    let start = place.split(|it: char| !it.is_ascii_digit()).find_map(|it| it.parse().ok());
    let start = text.floor_char_boundary(start.unwrap_or(0));
    start..start + text[start..].lines().next().map_or(0, str::len)
}

/// An IEEE 754 number. One that is not finite is an infinity if it has no fraction, and else NaN.
struct Floating {
    finite: Expression,
    /// 1.0 or -1.0.
    sign: Expression,
    is_finite: Expression,
    has_no_fraction: Expression,
}

struct Builder<'a> {
    dbc: &'a Dbc,
    message: &'a Message,
    span: Span,
}

impl Builder<'_> {
    fn condition(&self, written_id: Option<i64>) -> Expression {
        let (id, is_extended) = match self.message.id {
            // Some files leave out the flag of an extended id, and the parser then keeps 16 bits.
            MessageId::Standard(id) => (written_id.unwrap_or(id.into()), false),
            MessageId::Extended(id) => (i64::from(id), true),
        };
        let has_id = compare(Comparison::Equal, self.name("id"), self.int(id));
        // Only a small number can be the id of both kinds of frame.
        if id > 0x7ff {
            return has_id;
        }
        let kind = Expression::literal(Literal::Bool(is_extended), self.span);
        logic(Logic::And, has_id, compare(Comparison::Equal, self.name("extended"), kind))
    }

    fn field(&self, signal: &Signal) -> Result<Node<Field>, &'static str> {
        let bits = bit_positions(signal)?;
        let (value, is_whole, mut conditions) = self.physical(signal, &bits)?;
        conditions.splice(..0, self.selection(signal)?);
        let is_outside = bits.iter().any(|bit| bit / 8 >= self.message.size);
        let optional = is_outside || !conditions.is_empty();
        let value = match build::all(conditions) {
            Some(condition) => self.choice(condition, value, self.name(NO_VALUE)),
            None => value,
        };
        // A name of over 32 letters is cut short, and stands whole in an attribute.
        let whole =
            self.dbc.signal_attribute(self.message.id, &signal.name, "SystemSignalLongSymbol");
        let name = string(whole).unwrap_or(&signal.name);
        // Every event has a `time` of its own.
        let name = if name == "time" { "time_signal" } else { name };
        let declared = Type::Named(Name::new(if is_whole { "Int" } else { "Float" }, self.span));
        let declared = if optional { declared.optional() } else { declared };
        let field = Field { name: Name::new(name, self.span), declared, value: Some(value) };
        Ok(Node { doc: self.doc(signal), kind: field, span: self.span })
    }

    fn doc(&self, signal: &Signal) -> Option<String> {
        let (id, name) = (self.message.id, &signal.name);
        let mut parts = Vec::from_iter(self.dbc.signal_comment(id, name).map(str::to_owned));
        parts.extend((!signal.unit.is_empty()).then(|| format!("In {}.", signal.unit)));
        let meanings = self.dbc.value_descriptions_for_signal(id, name).unwrap_or_default();
        parts.extend(meanings.iter().map(|it| format!("{} is {}.", it.id, it.description)));
        (!parts.is_empty()).then(|| parts.join(" "))
    }

    /// The names of a signal's raw values, each with the very number that [`Self::physical`] gives for it.
    fn value_table(&self, signal: &Signal) -> Option<Arc<[NamedValue]>> {
        use SignalExtendedValueType::{IEEEdouble64bit, IEEEfloat32Bit};
        let (id, unused) = (self.message.id, 64 - signal.size);
        let coding = self.dbc.extended_value_type_for_signal(id, &signal.name);
        let is_float = matches!(coding, Some(IEEEfloat32Bit | IEEEdouble64bit));
        let is_signed = signal.value_type == ValueType::Signed;
        let value = |raw: i64| {
            // Tables often give a signed signal's values as bits: 255 for -1.
            let is_bits = is_signed && !is_float && (raw as u64).leading_zeros() as u64 >= unused;
            let raw = if is_bits { raw << unused >> unused } else { raw };
            let units = |(factor, offset, divisor): (i64, i64, f64)| {
                Some((raw.checked_mul(factor)?.checked_add(offset)?, divisor))
            };
            match in_whole_units(signal).and_then(units).filter(|_| !is_float) {
                _ if !is_float && signal.factor == 1.0 && signal.offset == 0.0 => Literal::Int(raw),
                Some((units, 1.0)) => Literal::Int(units),
                Some((units, divisor)) => Literal::Float(units as f64 / divisor),
                None => Literal::Float(
                    (raw as f64 * signal.factor + signal.offset).clamp(f64::MIN, f64::MAX),
                ),
            }
        };
        let descriptions = self.dbc.value_descriptions_for_signal(id, &signal.name)?.iter();
        Some(
            descriptions
                .map(|it| NamedValue {
                    name: it.description.trim().to_owned(),
                    value: value(it.id),
                })
                .collect(),
        )
    }

    /// The scaled value, whether it is whole, and the conditions under which it has one.
    fn physical(
        &self,
        signal: &Signal,
        bits: &[u64],
    ) -> Result<(Expression, bool, Vec<Expression>), &'static str> {
        use SignalExtendedValueType::{IEEEdouble64bit, IEEEfloat32Bit};
        let scaled = |raw| {
            let product = arithmetic(Arithmetic::Multiply, raw, self.float(signal.factor));
            arithmetic(Arithmetic::Add, product, self.float(signal.offset))
        };
        if !(signal.factor.is_finite() && signal.offset.is_finite()) {
            return Err("its factor or offset is too large");
        }
        match (self.dbc.extended_value_type_for_signal(self.message.id, &signal.name), bits.len()) {
            (Some(IEEEfloat32Bit), 32) | (Some(IEEEdouble64bit), 64) => {
                // A `Float` is finite, and an infinity must still break every limit.
                let Floating { finite, sign, is_finite, has_no_fraction } = self.floating(bits);
                let largest = self.float(f64::MAX.copysign(signal.factor));
                let infinite = arithmetic(Arithmetic::Multiply, sign, largest);
                let value = self.choice(is_finite.clone(), scaled(finite), infinite);
                return Ok((value, false, vec![logic(Logic::Or, is_finite, has_no_fraction)]));
            }
            (Some(IEEEfloat32Bit | IEEEdouble64bit), _) => return Err("a float has 32 or 64 bits"),
            _ => {}
        }
        let is_signed = signal.value_type == ValueType::Signed;
        let is_plain = signal.factor == 1.0 && signal.offset == 0.0;
        if is_plain {
            return Ok((self.integer(bits, is_signed || bits.len() == 64), true, Vec::new()));
        }
        if bits.len() == 64 && !is_signed {
            let (low, high) = bits.split_at(32);
            let high = arithmetic(
                Arithmetic::Multiply,
                self.integer(high, false),
                self.float(4_294_967_296.0),
            );
            let raw = arithmetic(Arithmetic::Add, high, self.integer(low, false));
            return Ok((scaled(raw), false, Vec::new()));
        }
        // In whole units and with one division, 3 × 0.1 is the very 0.3 that a rule compares it with.
        let raw = self.integer(bits, is_signed);
        let Some((factor, offset, divisor)) = in_whole_units(signal) else {
            return Ok((scaled(raw), false, Vec::new()));
        };
        let product = arithmetic(Arithmetic::Multiply, raw, self.int(factor));
        let units = arithmetic(Arithmetic::Add, product, self.int(offset));
        Ok(match divisor {
            1.0 => (units, true, Vec::new()),
            _ => (arithmetic(Arithmetic::Divide, units, self.float(divisor)), false, Vec::new()),
        })
    }

    /// The conditions on the multiplexors under which a frame holds the signal, outermost first.
    fn selection(&self, signal: &Signal) -> Result<Vec<Expression>, &'static str> {
        use MultiplexIndicator::*;
        let (signals, mut signal, mut conditions) = (&self.message.signals, signal, Vec::new());
        // As in cantools, `SG_MUL_VAL_` counts whatever the signal's own mark says.
        let extensions = |signal: &Signal| -> Vec<_> {
            let all = self.dbc.extended_multiplex.iter();
            let own =
                all.filter(|it| it.message_id == self.message.id && it.signal_name == signal.name);
            own.filter(|it| it.multiplexor_signal_name != signal.name).collect()
        };
        loop {
            let (switch, ranges) = match (&extensions(signal)[..], signal.multiplexer_indicator) {
                (own @ [first, ..], _) => (
                    signals.iter().find(|it| it.name == first.multiplexor_signal_name),
                    own.iter()
                        .flat_map(|it| &it.mappings)
                        .map(|it| (it.min_value, it.max_value))
                        .collect(),
                ),
                ([], MultiplexedSignal(value) | MultiplexorAndMultiplexedSignal(value)) => {
                    let mut outermost = signals.iter().filter(|it| {
                        it.multiplexer_indicator == Multiplexor && extensions(it).is_empty()
                    });
                    let switch = outermost.next();
                    if outermost.next().is_some() {
                        return Err("no `SG_MUL_VAL_` says which multiplexor selects it");
                    }
                    (switch, vec![(value, value)])
                }
                ([], _) => break,
            };
            signal = switch.filter(|_| conditions.len() < 8).ok_or("it has no multiplexor")?;
            let raw = self.integer(&bit_positions(signal)?, signal.size == 64);
            let within = ranges.into_iter().map(|(low, high)| {
                let [low, high] = [low, high].map(|end| self.int(end as i64));
                Expression::binary(
                    Operator::In,
                    raw.clone(),
                    Expression::binary(Operator::Range, low, high),
                )
            });
            conditions.extend(build::any(within));
        }
        conditions.reverse();
        Ok(conditions)
    }

    /// The number in these bits, of which there is at least one, the lowest first.
    fn integer(&self, bits: &[u64], is_signed: bool) -> Expression {
        let mut weight = 0;
        let parts = bits.chunk_by(|low, high| low / 8 == high / 8).map(|run| {
            let index = vec![self.int((run[0] / 8) as i64)];
            let mut part = Expression::new(
                ExpressionKind::Call(Name::new("byte", self.span), index),
                self.span,
            );
            if run.len() < 8 {
                part = arithmetic(Arithmetic::ShiftRight, part, self.int((run[0] % 8) as i64));
                part = arithmetic(Arithmetic::BitAnd, part, self.int((1 << run.len()) - 1));
            }
            if is_signed && weight + run.len() == bits.len() {
                let sign = || self.int(1 << (run.len() - 1));
                part = arithmetic(
                    Arithmetic::Subtract,
                    arithmetic(Arithmetic::BitXor, part, sign()),
                    sign(),
                );
            }
            if weight > 0 {
                part = arithmetic(Arithmetic::ShiftLeft, part, self.int(weight as i64));
            }
            weight += run.len();
            part
        });
        parts.reduce(|low, high| arithmetic(Arithmetic::BitOr, low, high)).unwrap_or(self.int(0))
    }

    /// The power of two is a product with a factor for each bit of the exponent.
    fn floating(&self, bits: &[u64]) -> Floating {
        let (fraction, rest) = bits.split_at(if bits.len() == 32 { 23 } else { 52 });
        let (exponent, sign) = rest.split_at(rest.len() - 1);
        let (low, top) = exponent.split_at(exponent.len() - 1);
        let is = |bits, word| compare(Comparison::Equal, self.integer(bits, false), self.int(word));
        let power = |exponent: i32| self.float(libm::ldexp(1.0, exponent));
        let times = |left, right| arithmetic(Arithmetic::Multiply, left, right);
        let bit = |index: usize| is(&low[index..=index], 1);
        let indices = || 0..low.len();
        let above = indices().map(|index| self.choice(bit(index), power(1 << index), power(0)));
        let below = indices().map(|index| self.choice(bit(index), power(0), power(-(1 << index))));
        let scale =
            self.choice(is(top, 1), above.fold(power(1), times), below.fold(power(0), times));
        let has_no_fraction = is(fraction, 0);
        let fraction = times(self.integer(fraction, false), power(-(fraction.len() as i32)));
        let normal = arithmetic(Arithmetic::Add, fraction.clone(), power(0));
        let significand = self.choice(is(exponent, 0), times(fraction, power(1)), normal);
        let sign = self.choice(is(sign, 1), self.float(-1.0), power(0));
        let finite = times(times(significand, scale), sign.clone());
        let all_ones = self.int((1 << exponent.len()) - 1);
        let is_finite = compare(Comparison::NotEqual, self.integer(exponent, false), all_ones);
        Floating { finite, sign, is_finite, has_no_fraction }
    }

    fn name(&self, name: &str) -> Expression {
        Expression::name(Name::new(name, self.span))
    }

    fn int(&self, value: i64) -> Expression {
        Expression::literal(Literal::Int(value), self.span)
    }

    fn float(&self, value: f64) -> Expression {
        Expression::literal(Literal::Float(value), self.span)
    }

    fn choice(&self, condition: Expression, then: Expression, otherwise: Expression) -> Expression {
        let [condition, then, otherwise] = [condition, then, otherwise].map(Box::new);
        Expression::new(ExpressionKind::If(condition, then, otherwise), self.span)
    }
}

/// Where a signal's bits lie, the least significant first. Bit 0 is the lowest of byte 0.
fn bit_positions(signal: &Signal) -> Result<Vec<u64>, &'static str> {
    if !(1..=64).contains(&signal.size) {
        return Err("a signal has 1 to 64 bits");
    }
    let first = Some(signal.start_bit.min(512));
    let bits: Vec<_> = match signal.byte_order {
        ByteOrder::LittleEndian => {
            (signal.start_bit.min(512)..).take(signal.size as usize).collect()
        }
        // It starts at its most significant bit, and goes on at the top of each next byte.
        ByteOrder::BigEndian => {
            let lower = |bit: &u64| Some(if bit.is_multiple_of(8) { bit + 15 } else { bit - 1 });
            let mut bits: Vec<_> =
                std::iter::successors(first, lower).take(signal.size as usize).collect();
            bits.reverse();
            bits
        }
    };
    if bits.iter().all(|&bit| bit < 512) {
        Ok(bits)
    } else {
        Err("it lies beyond a frame's 64 bytes")
    }
}

/// The factor and the offset as whole numbers, and the power of ten that divides them, if no value
/// of the signal then overflows.
fn in_whole_units(signal: &Signal) -> Option<(i64, i64, f64)> {
    let (factor, offset, divisor) = number::in_whole_units(signal.factor, signal.offset)?;
    let largest = libm::ldexp(factor.abs(), signal.size as i32) + offset.abs();
    (largest < libm::ldexp(1.0, 53)).then_some((factor as i64, offset as i64, divisor))
}

fn arithmetic(operator: Arithmetic, left: Expression, right: Expression) -> Expression {
    Expression::binary(Operator::Arithmetic(operator), left, right)
}

fn compare(comparison: Comparison, left: Expression, right: Expression) -> Expression {
    Expression::binary(Operator::Compare(comparison), left, right)
}

fn logic(logic: Logic, left: Expression, right: Expression) -> Expression {
    Expression::binary(Operator::Logic(logic), left, right)
}
