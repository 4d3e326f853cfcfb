//! How each language writes records, optionals, collections and exceptions. A function named here
//! is in that language's `structures` template.

use super::layout::Kind::{self, *};
use super::layout::Position;
use crate::model::Scalar;
use Piece::*;

/// Each is looked up with the kind of its first operand, unless it says otherwise. Its pattern is a
/// `Form`, in which `%T` is that operand's type, `%A` and `%B` are those of its parts, and `%a` is
/// `%A` in brackets if it is a union.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Piece {
    TypeName,
    PackedTypeName,
    /// These three take the kind of the packed layout.
    Pack,
    Unpack,
    /// Of a value that no variable holds.
    UnpackTemporary,
    /// Of a value that a variable holds, for something that takes it over.
    Own,
    /// A field's name and value, or a key and its value. This and the next five take the whole's kind.
    Entry,
    /// From its entries or members, how many there are, and a map's keys and its values.
    Literal,
    Empty,
    /// Likewise, for a packed list that has a literal of its own.
    PackedLiteral,
    /// A literal that is not inside another.
    Standalone,
    /// A literal whose members may repeat, or be out of order.
    Sorted,
    Equal,
    /// This and `Excludes` are the negation of the one before, unless a language has a pattern.
    Unequal,
    Index,
    Unwrap,
    IsPresent,
    Length,
    /// A collection, then the member.
    Includes,
    Excludes,
    Join,
    /// `$2` is the type of the set that is taken out.
    Without,
    Common,
    Take,
    Drop,
    Keys,
    Replace,
    /// It takes the kind of its result.
    Range,
    /// What a comprehension goes through, in order.
    Members,
    /// These five have the member `$0` of the type `$4`, `Members` as `$1`, what each yields as
    /// `$2`, and the filter `$3`. They take the kind of their result; for a sum, a list. `$5` and
    /// `$6` are the member as a parameter of `$2` alone and of `$3` alone, which may not read it.
    Yields,
    YieldsWhere,
    All,
    Any,
    Count,
    /// These two take what `Yields` gives, and the kind of their result.
    Collect,
    Sum,
    /// The outputs of a call that may have raised, from the variable that holds how it ended.
    Outputs,
    /// The type of that variable, from the type of the outputs and the action's name as a type.
    AttemptType,
}

pub(super) struct Notation {
    /// What no type may be called in a spec that has structures or exceptions.
    pub reserved_types: &'static str,
    /// Likewise for a test's variables.
    pub reserved_locals: &'static str,
    /// What goes before the name of a built-in type that a method or a field hides.
    pub qualifier: &'static str,
    /// Whether each type of collection needs a name, and each comprehension a function, of its own.
    pub lacks_generics: bool,
    pub packs: fn(Kind, Position) -> bool,
    pub bytes: fn(&[u8]) -> String,
    /// `None` is the operand as it is.
    pub form: fn(Piece, Kind) -> Option<&'static str>,
}

fn byte_string(bytes: &[u8]) -> String {
    format!("b\"{}\"", bytes.escape_ascii())
}

fn byte_list(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:#04x}")).collect::<Vec<_>>().join(", ")
}

pub(super) const PYTHON: Notation = Notation {
    reserved_types: "",
    reserved_locals: "all any ascending assert_equal at attempt builtins bytes dict drop equal from_bytes \
        frozenset has present replaced set span sum take total tuple without",
    qualifier: "builtins.",
    lacks_generics: false,
    // A key must be hashable.
    packs: |kind, position| position == Position::Key && matches!(kind, List | Set | Map),
    bytes: byte_string,
    form: |piece, kind| {
        Some(match (piece, kind) {
            (TypeName, Optional) => "%A | None",
            (TypeName, List) => "list[%A]",
            (TypeName, Set) => "set[%A]",
            (TypeName, _) => "dict[%A, %B]",
            (PackedTypeName, Bytes) => "bytes",
            (PackedTypeName, List) => "tuple[%A, ...]",
            (PackedTypeName, Set) => "frozenset[%A]",
            (PackedTypeName, _) => "frozenset[tuple[%A, %B]]",
            (Pack, Bytes) => "bytes($0)",
            (Pack, List) => "tuple($0)",
            (Pack, Set) => "frozenset($0)",
            (Pack, _) => "frozenset(@0.items())",
            (Unpack, Bytes) => "from_bytes($0)",
            (Unpack, List) => "list($0)",
            (Unpack, Set) => "set($0)",
            (Unpack, _) => "dict($0)",
            (Entry, Map) => "$0: $1",
            (Entry, _) => "$0=$1",
            (Literal, Record(_)) => "%T($0)",
            (Literal | Collect | Empty, List) => "[$0]",
            (Literal | Collect, Set) | (Literal | Collect | Empty, Map) => "{$0}",
            (PackedLiteral, List) => "($0)",
            (Empty, Set) => "set()",
            (Empty, _) => "None",
            // Linters refuse `== None` and `== True`.
            (Equal, Optional) => "equal($0, $1)",
            (Equal, _) => "(@0 == @1)",
            (Unequal, Record(_) | List | Set | Map | Bytes) => "(@0 != @1)",
            (Index, List) => "at($0, $1)",
            (Index, _) => "@0[$1]",
            (Unwrap, _) => "present($0)",
            (IsPresent, _) => "has($0)",
            (Length, _) => "len($0)",
            (Includes, _) => "(@1 in @0)",
            (Excludes, _) => "(@1 not in @0)",
            (Join, List) => "(@0 + @1)",
            (Join, _) => "(@0 | @1)",
            (Without, Set) => "(@0 - @1)",
            (Without, _) => "without($0, $1)",
            (Common, _) => "(@0 & @1)",
            (Take, _) => "take($0, $1)",
            (Drop, _) => "drop($0, $1)",
            (Keys, _) => "set($0)",
            (Replace, _) => "replaced($0, $1, $2)",
            (Range, _) => "span($0, $1)",
            (Members, Set | Map) => "ascending($0)",
            (Yields, _) => "$2 for $0 in $1",
            (YieldsWhere, _) => "$2 for $0 in $1 if $3",
            (All, _) => "all($2 for $0 in $1)",
            (Any, _) => "any($2 for $0 in $1)",
            (Count, _) => "total(1 for $0 in $1 if $2)",
            (Sum, _) => "total($0)",
            (Outputs, _) => "$0.outputs",
            (AttemptType, _) => "Attempt[$0]",
            _ => return None,
        })
    },
};

pub(super) const RUST: Notation = Notation {
    reserved_types: "Attempt BTreeMap BTreeSet Eq Exception Ord PartialOrd Real Result",
    reserved_locals: "assert_equal at attempt common digits drop_first equal from_bytes join joined kept \
        lookup present replaced span take to_bytes without without_keys",
    qualifier: "",
    lacks_generics: false,
    packs: |kind, position| match kind {
        Plain(Scalar::String) => position != Position::Alone,
        // A key must have a total order.
        Plain(Scalar::Decimal(_) | Scalar::Float) => position == Position::Key,
        _ => false,
    },
    bytes: |bytes| format!("{}.to_vec()", byte_string(bytes)),
    form: |piece, kind| {
        Some(match (piece, kind) {
            (TypeName, Optional) => "Option<%A>",
            (TypeName, List) => "Vec<%A>",
            (TypeName, Set) => "BTreeSet<%A>",
            (TypeName, _) => "BTreeMap<%A, %B>",
            (PackedTypeName, Bytes) => "Vec<u8>",
            (PackedTypeName, Plain(Scalar::String)) => "String",
            (PackedTypeName, _) => "Real",
            (Pack, Bytes) => "to_bytes(&@0)",
            (Pack, Plain(Scalar::String)) => "@0.to_owned()",
            (Pack, _) => "Real($0)",
            (Unpack, Bytes) => "from_bytes(&@0)",
            (Unpack, Plain(Scalar::String)) => "@0.as_str()",
            (UnpackTemporary, Plain(Scalar::String)) => "kept($0)",
            (Unpack, _) => "@0.0",
            (Own, _) => "@0.clone()",
            (Entry, Map) => "($0, $1)",
            (Entry, _) => "$0: $1",
            (Literal, Record(_)) => "(%T { $0 })",
            (Literal, Optional) => "Some($0)",
            (Literal | Empty, List) => "vec![$0]",
            (Literal, Set) => "BTreeSet::from([$0])",
            (Literal, _) => "BTreeMap::from([$0])",
            (Empty, Optional) => "None",
            (Empty, Set) => "BTreeSet::new()",
            (Empty, _) => "BTreeMap::new()",
            // `==` does not settle the type of an empty `vec![]`.
            (Equal, List | Bytes) => "equal(&@0, &@1)",
            (Unequal, Record(_) | Optional | Set | Map) => "(@0 != @1)",
            (Equal, _) => "(@0 == @1)",
            (Index, List) => "at(&@0, $1)",
            (Index, _) => "lookup(&@0, &@1)",
            (Unwrap, _) => "present(&@0)",
            (IsPresent, _) => "@0.is_some()",
            (Length, _) => "(@0.len() as i64)",
            (Includes, Map) => "@0.contains_key(&@1)",
            (Includes, _) => "@0.contains(&@1)",
            (Join, _) => "join(&@0, &@1)",
            (Without, Map) => "without_keys(&@0, &@1)",
            (Without, _) => "without(&@0, &@1)",
            (Common, _) => "common(&@0, &@1)",
            (Take, _) => "take(&@0, $1)",
            (Drop, _) => "drop_first(&@0, $1)",
            (Keys, _) => "@0.keys().cloned().collect::<BTreeSet<_>>()",
            (Replace, _) => "replaced(&@0, $1, $2)",
            (Range, _) => "span($0, $1)",
            (Members, Map) => "@0.keys().cloned()",
            (Members, _) => "@0.iter().cloned()",
            (Yields, _) => "$1.map(|$0: $4| $2)",
            (YieldsWhere, _) => "$1.filter_map(|$0: $4| @3.then(|| $2))",
            (All, _) => "$1.all(|$0: $4| $2)",
            (Any, _) => "$1.any(|$0: $4| $2)",
            (Count, _) => "$1.map(|$0: $4| i64::from($2)).sum::<i64>()",
            (Collect, _) => "$0.collect::<%T>()",
            (Sum, Plain(Scalar::Int | Scalar::Duration)) => {
                "$0.try_fold(0, i64::checked_add).unwrap()"
            }
            (Sum, _) => "finite($0.sum())",
            (Outputs, _) => "$0.outputs()",
            (AttemptType, _) => "Attempt<$0>",
            _ => return None,
        })
    },
};

pub(super) const C: Notation = Notation {
    reserved_types: "Exception TspecField TspecKind TspecMembers TspecType",
    reserved_locals: "at count items source total values",
    qualifier: "",
    lacks_generics: true,
    packs: |_, _| false,
    bytes: |bytes| match bytes.len() {
        0 => "{.count = 0}".to_owned(),
        count => format!("{{{count}, (uint8_t[]){{{}}}}}", byte_list(bytes)),
    },
    form: |piece, kind| {
        Some(match (piece, kind) {
            (Pack, _) => "%T_from_list($0)",
            (Unpack, _) => "%T_to_list($0)",
            (Entry, Record(_)) => ".$0 = $1",
            (Literal, Record(_)) => "{$0}",
            (Literal, Optional) => "{true, $0}",
            (Literal, Map) => "{$1, (%A[]){$2}, (%B[]){$3}}",
            (Literal, _) => "{$1, (%A[]){$0}}",
            (Empty, Optional) => "{.is_present = false}",
            (Empty, _) => "{.count = 0}",
            (Standalone, _) => "(%T)$0",
            (Sorted, _) => "%T_sorted($0)",
            (Equal, _) => "%T_equal($0, $1)",
            (Index, _) => "%T_at($0, $1)",
            (Unwrap, _) => "%T_value($0)",
            (IsPresent, _) => "@0.is_present",
            (Length, _) => "((int64_t)@0.count)",
            (Includes, _) => "%T_includes($0, $1)",
            (Join, _) => "%T_join($0, $1)",
            (Without, _) => "%T_without($0, $2_members($1))",
            (Common, _) => "%T_common($0, $1)",
            (Take, _) => "%T_take($0, $1)",
            (Drop, _) => "%T_drop($0, $1)",
            (Keys, _) => "%T_keys($0)",
            (Replace, _) => "%T_replaced($0, $1, $2)",
            (Range, _) => "%T_span($0, $1)",
            (Outputs, _) => "TSPEC_OUTPUTS($0)",
            (AttemptType, _) => "$1",
            _ => return None,
        })
    },
};

pub(super) const JAVA: Notation = Notation {
    reserved_types: "Attempt Boolean Double Map Optional Set Structures Void",
    reserved_locals: "",
    qualifier: "",
    lacks_generics: false,
    // A boxed number is compared by identity.
    packs: |kind, position| {
        matches!(position, Position::Member | Position::Key)
            && matches!(kind, Plain(scalar) if !matches!(scalar, Scalar::String | Scalar::Enum(_)))
    },
    bytes: |bytes| {
        format!("hex(\"{}\")", bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>())
    },
    form: |piece, kind| {
        Some(match (piece, kind) {
            (TypeName, Optional) => "Optional<%A>",
            (TypeName, List) => "List<%A>",
            (TypeName, Set) => "Set<%A>",
            (TypeName, _) => "Map<%A, %B>",
            (PackedTypeName, Bytes) => "byte[]",
            (PackedTypeName, Plain(Scalar::Bool)) => "Boolean",
            (PackedTypeName, Plain(Scalar::Int | Scalar::Duration)) => "Long",
            (PackedTypeName, _) => "Double",
            (Pack, Bytes) => "toBytes($0)",
            (Unpack, Bytes) => "fromBytes($0)",
            (Unpack, Plain(Scalar::Bool)) => "((boolean) @0)",
            (Unpack, Plain(Scalar::Int | Scalar::Duration)) => "((long) @0)",
            (Unpack, _) => "((double) @0)",
            (Entry, Map) => "Map.entry($0, $1)",
            (Entry, _) => "$1",
            (Literal, Record(_)) => "new %T($0)",
            (Literal, Optional) => "Optional.of($0)",
            (Empty, Optional) => "Optional.empty()",
            (Literal | Empty, List) => "List.of($0)",
            (Literal | Empty, Set) => "setOf($0)",
            (Literal | Empty, _) => "mapOf($0)",
            (Equal, _) => "equal($0, $1)",
            (Index, _) => "at($0, $1)",
            (Unwrap, _) => "present($0)",
            (IsPresent, _) => "@0.isPresent()",
            (Length, _) => "length($0)",
            (Includes, List) => "includes($0, $1)",
            (Includes, Set) => "@0.contains($1)",
            (Includes, _) => "@0.containsKey($1)",
            (Join, _) => "join($0, $1)",
            (Without, _) => "without($0, $1)",
            (Common, _) => "common($0, $1)",
            (Take, _) => "take($0, $1)",
            (Drop, _) => "drop($0, $1)",
            (Keys, _) => "keys($0)",
            (Replace, _) => "replaced($0, $1, $2)",
            (Range, _) => "span($0, $1)",
            (Members, Map) => "each(keys($0))",
            (Members, _) => "each($0)",
            (Yields, Map) => "$1.<Map.Entry<%A, %B>>map($0 -> $2)",
            (Yields, _) => "$1.<%A>map($0 -> $2)",
            (YieldsWhere, Map) => "$1.filter($0 -> $3).<Map.Entry<%A, %B>>map($0 -> $2)",
            (YieldsWhere, _) => "$1.filter($0 -> $3).<%A>map($0 -> $2)",
            (All, _) => "$1.allMatch($0 -> $2)",
            (Any, _) => "$1.anyMatch($0 -> $2)",
            (Count, _) => "$1.filter($0 -> $2).count()",
            (Collect, List) => "$0.toList()",
            (Collect, Set) => "toSet($0)",
            (Collect, _) => "toMap($0)",
            (Sum, Plain(Scalar::Int | Scalar::Duration)) => "sum($0)",
            (Sum, _) => "finite($0.reduce(0.0, Double::sum))",
            (Outputs, _) => "$0.outputs()",
            (AttemptType, _) => "Attempt<$0>",
            _ => return None,
        })
    },
};

pub(super) const TYPESCRIPT: Notation = Notation {
    reserved_types: "Attempt Map Parser Set String Uint8Array",
    reserved_locals: "assertEqual at attempt common difference dropFirst equal fromBytes has includes join \
        lookup mapOf present replaced setOf span sum takeFirst toBytes without",
    qualifier: "",
    lacks_generics: false,
    packs: |_, _| false,
    bytes: |bytes| format!("Uint8Array.of({})", byte_list(bytes)),
    form: |piece, kind| {
        Some(match (piece, kind) {
            (TypeName, Optional) => "%A | null",
            (TypeName, List) => "%a[]",
            (TypeName, Set) => "Set<%A>",
            (TypeName, _) => "Map<%A, %B>",
            (PackedTypeName, _) => "Uint8Array",
            (Pack, _) => "toBytes($0)",
            (Unpack, _) => "fromBytes($0)",
            (Entry, Map) => "[$0, $1]",
            (Entry, _) => "$0: $1",
            (Literal, Record(_)) => "({ $0 })",
            (Empty, Optional) => "null",
            (Literal | Empty, List) => "[$0]",
            (Literal | Empty, Set) => "setOf<%A>([$0])",
            (Literal | Empty, Map) => "mapOf<%A, %B>([$0])",
            (Equal, _) => "equal($0, $1)",
            (Index, List) => "at($0, $1)",
            (Index, _) => "lookup($0, $1)",
            (Unwrap, _) => "present($0)",
            (IsPresent, _) => "has($0)",
            (Length, Set | Map) => "int(@0.size)",
            (Length, _) => "int(@0.length)",
            (Includes, _) => "includes($0, $1)",
            (Join, _) => "join<%T>($0, $1)",
            (Without, _) => "without($0, $1)",
            (Common, _) => "common($0, $1)",
            (Take, _) => "takeFirst($0, $1)",
            (Drop, _) => "dropFirst($0, $1)",
            (Keys, _) => "setOf(@0.keys())",
            (Replace, _) => "replaced<%A>($0, $1, $2)",
            (Range, _) => "span($0, $1)",
            (Members, Set) => "[...@0]",
            (Members, Map) => "[...@0.keys()]",
            (Yields, Map) => "$1.map(($5): [%A, %B] => $2)",
            (Yields, _) => "$1.map(($5): %A => $2)",
            (YieldsWhere, Map) => "$1.filter(($6): boolean => $3).map(($5): [%A, %B] => $2)",
            (YieldsWhere, _) => "$1.filter(($6): boolean => $3).map(($5): %A => $2)",
            (All, _) => "$1.every(($5) => $2)",
            (Any, _) => "$1.some(($5) => $2)",
            (Count, _) => "int($1.filter(($5) => $2).length)",
            (Collect, Set) => "setOf($0)",
            (Collect, Map) => "mapOf($0)",
            (Sum, Plain(Scalar::Int | Scalar::Duration)) => "sum($0)",
            (Sum, _) => "finite($0.reduce((total, term) => total + term, 0))",
            (Outputs, _) => "$0.outputs",
            (AttemptType, _) => "Attempt<$0>",
            _ => return None,
        })
    },
};
